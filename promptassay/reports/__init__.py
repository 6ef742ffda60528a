"""Results, for a terminal or a program."""
