"""Seats policies, plays their games and keeps the tallies."""
