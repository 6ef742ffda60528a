"""Running one text on its cases, and how that stands against another run."""
