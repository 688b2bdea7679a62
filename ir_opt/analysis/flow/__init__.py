"""How control and values pass through a function."""
