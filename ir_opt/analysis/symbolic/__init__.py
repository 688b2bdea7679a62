"""Runs a function on symbols, all its paths at once."""
