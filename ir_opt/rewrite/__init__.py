"""Rewrite rules written as IR, and the structural equality that matches them."""
