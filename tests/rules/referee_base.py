"""What the two referees share: seats, placings and rewards.

The referees are the rules written a second time, with lists and sorting. They import nothing from
bidzoo, so that they cannot share a mistake with the engine.
"""

from statistics import fmean


class Referee:
    """One game, from a deal that leaves nothing to chance."""

    truncated = False

    def __init__(self, num_players):
        self.n = num_players
        self.seats = list(range(num_players))

    @property
    def over(self):
        return self.phase == "over"

    def clockwise(self, first):
        return self.seats[first:] + self.seats[:first]

    def legal(self, seat):
        return self.choices() if not self.over and seat == self.mover else [self.WAIT]

    def ranks(self):
        standings = self.standings()
        best_first = sorted(standings, reverse=True)
        return [1 + best_first.index(standing) for standing in standings]

    def win_shares(self):
        ranks = self.ranks()
        return [1 / ranks.count(1) if rank == 1 else 0 for rank in ranks]

    def rewards(self, kind):
        if kind == "win":
            return [(self.n * share - 1) / (self.n - 1) for share in self.win_shares()]
        if kind == "margin":
            return [score - fmean(self.scores()) for score in self.scores()]
        # Prizes fall evenly from +1 to -1, and players who are level pool theirs.
        prizes = [1 - 2 * place / (self.n - 1) for place in range(self.n)]
        ranks = self.ranks()
        return [fmean(prizes[rank - 1 : rank - 1 + ranks.count(rank)]) for rank in ranks]


def seen_from(seat, by_seat):
    """Entries by seat, starting with the viewer's."""
    return by_seat[seat:] + by_seat[:seat]
