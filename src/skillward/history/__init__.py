"""Versions of skills: snapshots, transactions, recovery and undo. It judges nothing."""
