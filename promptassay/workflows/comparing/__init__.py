"""The parts of a comparison: its slots and roles, the pairs, and what follows from them."""
