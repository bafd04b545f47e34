"""Thin clients for what lies outside the process."""
