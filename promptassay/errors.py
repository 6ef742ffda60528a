"""Errors that are meant for the user. Anything else that is raised is a bug."""


class AssayError(Exception):
    """Work could not be done. The message names the cause and, where there is one, the remedy."""
