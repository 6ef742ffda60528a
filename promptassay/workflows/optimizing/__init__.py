"""The parts of an optimisation: what it stands on, a round, and how it ends."""
