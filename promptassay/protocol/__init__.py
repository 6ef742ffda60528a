"""The result of an evaluation, and our own LSP payloads."""
