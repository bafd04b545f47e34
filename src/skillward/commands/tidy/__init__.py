"""Verbs that keep a library small and accountable."""
