"""Which runs to make, and where."""
