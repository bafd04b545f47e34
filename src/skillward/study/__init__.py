"""A model reads each version of a skill once, and gives a card for routing and a review."""
