"""How many bytes are alive at each op: the profile behind the report."""
