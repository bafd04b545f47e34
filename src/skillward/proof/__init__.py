"""Runs a skill's cases with it and without, or in two versions, and says which does better."""
