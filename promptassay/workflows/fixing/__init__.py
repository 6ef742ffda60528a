"""Patches, and the trials that decide which are offered."""
