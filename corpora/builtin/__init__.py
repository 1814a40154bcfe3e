"""The corpora that `prepare` knows by name."""
