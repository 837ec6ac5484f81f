"""The flow: sources, prediction heads and the Euler sampler."""
