"""Verbs of the router."""
