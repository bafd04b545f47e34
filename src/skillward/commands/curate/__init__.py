"""Verbs that learn from evidence."""
