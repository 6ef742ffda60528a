"""Runs a prompt on its cases and applies the code checks."""
