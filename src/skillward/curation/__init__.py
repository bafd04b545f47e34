"""Improves a library from evidence, through the one write path."""
