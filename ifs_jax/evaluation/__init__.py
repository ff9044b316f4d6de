"""Scores a network on held-out pictures."""
