"""Scores, comparisons of plans, and exposure."""
