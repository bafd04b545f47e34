"""The commands and files of skill-router and curator-evolver, as names for our operations."""
