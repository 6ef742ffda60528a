"""The language server's life cycle, documents and scheduling."""
