"""From tallies to intervals, verdicts and ratings. Nothing here plays a game."""
