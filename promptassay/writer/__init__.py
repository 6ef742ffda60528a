"""Writes patches and drafts. Never scores."""
