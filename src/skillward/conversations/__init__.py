"""The conversation that a skill was learnt from: its messages, and how its tool calls ended.

Nothing is imported here, since `results` is loaded on the path of every tool call.
"""
