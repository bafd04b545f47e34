"""Lessons: fixes that recur in the evidence, and the block of a skill that holds them."""
