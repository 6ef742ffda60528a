"""What the rules are built from. Nothing here is a rule."""
