"""The workflow: its settings, and one entry point for each stage."""
