"""`--plan-arena`."""
