"""The passes that move frees."""
