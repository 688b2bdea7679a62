"""Rewrite rules written as IR, the structural equality that matches them, and the makers of new ops."""
