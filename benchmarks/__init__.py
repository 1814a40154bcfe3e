"""Timings, side by side with peers. Run them with `make bench`."""
