"""Test cases, from the file beside the prompt."""
