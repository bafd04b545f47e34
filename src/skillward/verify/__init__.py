"""Runs the checks and later stages, and keeps the verdicts."""
