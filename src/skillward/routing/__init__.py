"""Chooses the skills that a prompt needs, or none."""
