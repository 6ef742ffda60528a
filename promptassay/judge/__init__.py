"""Scores outputs and prompts. Never writes prompt text."""
