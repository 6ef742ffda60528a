"""The only place where judge and writer meet."""
