"""Verbs that judge skills."""
