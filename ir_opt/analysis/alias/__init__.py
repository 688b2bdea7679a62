"""Which values may be the same buffer."""
