"""The one write path. Follow a tool call through `calls`, `guard`, `gate` and `turn`."""
