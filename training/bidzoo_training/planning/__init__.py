"""Thinking ahead: search, equilibria and best responses."""
