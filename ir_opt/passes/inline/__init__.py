"""Passes that move the work of a producer into the ops that read its result, so that the result needs no buffer."""
