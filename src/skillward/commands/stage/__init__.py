"""Verbs of the stages after the static checks."""
