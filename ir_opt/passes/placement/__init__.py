"""The passes that decide where a buffer is allocated."""
