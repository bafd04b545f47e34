"""Each host translates its events into calls on the layers below, and holds no logic."""
