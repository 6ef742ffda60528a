"""Spans, lines, edits and prose. Offsets count code points."""
