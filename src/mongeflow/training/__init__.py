"""Training, and the trained model."""
