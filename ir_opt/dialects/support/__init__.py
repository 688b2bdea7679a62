"""The machinery that the dialect tables are written with."""
