"""Verbs that wire Skillward into its hosts."""
