"""What code can decide about an output. Pure functions."""
