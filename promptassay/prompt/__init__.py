"""From a file's text to a prompt, its test cases and its messages."""
