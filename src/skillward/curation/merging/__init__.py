"""Finds skills that do one job, and merges them with a proof that nothing is lost."""
