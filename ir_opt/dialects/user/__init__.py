"""What users declare of their own ops and functions, in TOML or from Python."""
