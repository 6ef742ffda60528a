"""What each command does, with its parts in the folders. Only here do judge and writer meet."""
