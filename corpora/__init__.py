"""From files to a prepared dataset: downloads, readers, parsing and vectors."""
