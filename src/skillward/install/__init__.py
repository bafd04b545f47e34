"""Wires Skillward into the installed hosts, and takes it out again."""
