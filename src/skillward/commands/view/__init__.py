"""Verbs that show the whole library."""
