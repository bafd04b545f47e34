"""Verbs of history and approvals."""
