"""The one write path: gate, journal, guards, approvals and undo."""
