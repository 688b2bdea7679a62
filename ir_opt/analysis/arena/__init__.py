"""Packing buffers into one: their greatest sizes, which of them interfere, their offsets, and reading those back."""
