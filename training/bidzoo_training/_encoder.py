"""Between the engine and a network: features in, and a sampled action out. All of it compiled."""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bidzoo.engine import Tables, clear, new_scratch
from bidzoo.errors import BidzooError
from bidzoo.kit import FULL, RECALL, TABLE, Encoding, Game, Record, has, kernel, rule
from bidzoo.policies import read_mask, read_sight

ILLEGAL = -1


@rule
def _no_features(_sight: Record, _out: Any, _level: int) -> None:
    pass


@rule
def _same_action(_sight: Record, move: int) -> int:
    return move


@rule
def _if_legal(action: int, legal: int) -> int:
    return action if 0 <= action < 63 and has(legal, action) else ILLEGAL


class Encoder:
    """Lays out one row of floats for each decision.

    The actor's part holds the table's features and, for a network that can use them, those of
    recall, which are zero for a player without it. The hidden part, for the critic, holds those of
    recall and the rivals' secrets. A row of `moves` holds each move's action, or `ILLEGAL`.
    """

    def __init__(self, game: Game, version: int, *, with_recall: bool) -> None:
        raw = Encoding(0, game.fields.sizes, _no_features, game.wait, _same_action)
        encodings = {encoding.version: encoding for encoding in (raw, *game.encodings)}
        if version not in encodings:
            raise BidzooError(f"{game.title} has no encoding {version}. Upgrade bidzoo.")
        self.game, self._encoding = game, encodings[version]
        sizes = self._encoding.sizes
        self.num_moves = self._encoding.num_moves
        self.actor_width = sizes["recall" if with_recall else "table"]
        self.hidden_width = max(1, sizes["full"] - sizes["table"])
        self.width = self.actor_width + self.hidden_width
        self._from_tables, self._from_observations = self._kernels()

    def __reduce__(self) -> tuple[Any, ...]:
        with_recall = self.actor_width > self._encoding.sizes["table"]
        return encoder_for, (self.game, self._encoding.version, with_recall)

    def read_tables(self, tables: Tables, games: Any, recalls: Any, rows: Any, moves: Any) -> None:
        """Fills `rows` and `moves` for the movers of these games. `recalls` is by game and seat."""
        whole = np.empty(self._encoding.sizes["full"], np.float32)
        scratch = new_scratch(self.game, 1)
        self._from_tables(tables.states, games, recalls, *scratch, whole, rows, moves)

    def read_observations(
        self, observations: Any, masks: Any, chosen: Any, *, recall: bool
    ) -> tuple[NDArray[np.float32], NDArray[np.int8]]:
        """The actor's part of the rows, and the moves, for the `chosen` rows of observations."""
        rows = np.zeros((len(chosen), self.actor_width), np.float32)
        moves = np.empty((len(chosen), self.num_moves), np.int8)
        recall = recall and self.actor_width > self._encoding.sizes["table"]
        scratch = new_scratch(self.game, 1)
        self._from_observations(observations, masks, chosen, recall, *scratch, rows, moves)
        return rows, moves

    def _kernels(self) -> tuple[Any, Any]:
        fields, encoding = self.game.fields, self._encoding
        observe, features, action = self.game.rules.observe, encoding.features, encoding.action
        table, full = encoding.sizes["table"], encoding.sizes["full"]
        is_raw, actor, num_moves = encoding.version == 0, self.actor_width, self.num_moves
        scales, limits, num_actions = fields.scales, fields.limits, len(self.game.actions)
        table_cells, recall_cells, all_cells = fields.sizes.values()

        def from_tables(
            states: Any, games: Any, recalls: Any, sights: Any, cells: Any, whole: Any, rows: Any,
            moves: Any,
        ) -> None:  # fmt: skip
            for index, number in enumerate(games):
                game, row = states[number], rows[index]
                clear(cells[0], all_cells)
                clear(whole, full)
                observe(game, game.mover, sights[0], FULL)
                features(sights[0], whole, FULL)
                for column in range(full * is_raw):
                    whole[column] = cells[0, column] / scales[column]
                for move in range(num_moves):
                    moves[index, move] = _if_legal(action(sights[0], move), game.legal)
                known = actor if recalls[number, game.mover] else table
                for column in range(actor):
                    row[column] = whole[column] if column < known else 0
                for column in range(full - table):
                    row[actor + column] = whole[table + column]

        def from_observations(
            observations: Any, masks: Any, chosen: Any, recall: bool, sights: Any, cells: Any,
            rows: Any, moves: Any,
        ) -> None:  # fmt: skip
            width = recall_cells if recall else table_cells
            for index, number in enumerate(chosen):
                read_sight(observations[number], scales, limits, cells[0], width)
                features(sights[0], rows[index], RECALL if recall else TABLE)
                for column in range(width * is_raw):
                    rows[index, column] = cells[0, column] / scales[column]
                legal = read_mask(masks[number], num_actions)
                for move in range(num_moves):
                    moves[index, move] = _if_legal(action(sights[0], move), legal)

        return kernel(from_tables), kernel(from_observations)


@cache
def encoder_for(game: Game, version: int, with_recall: bool) -> Encoder:
    return Encoder(game, version, with_recall=with_recall)


@kernel
def sample(logits: Any, moves: Any, luck: Any, picked: Any, log_probs: Any, actions: Any) -> None:
    """Draws a legal move for each row from the softmax of its logits, which it overwrites.

    `luck` holds a number in [0, 1) for each row. A row with no legal move is left as it is.
    """
    for row in range(len(logits)):
        weights, legal = logits[row], moves[row]
        top = np.float32(-np.inf)
        for move in range(len(legal)):
            top = max(top, weights[move]) if legal[move] != ILLEGAL else top
        total = np.float32(0)
        for move in range(len(legal)):
            if legal[move] != ILLEGAL:
                weights[move] = np.exp(weights[move] - top)
                total += weights[move]
        left, choice = luck[row] * total, -1
        for move in range(len(legal)):
            if legal[move] != ILLEGAL and (choice < 0 or (left >= 0 and weights[move] > 0)):
                left, choice = left - weights[move], move
        if choice >= 0:
            picked[row], actions[row] = choice, legal[choice]
            log_probs[row] = np.log(weights[choice] / total)


def sampled_actions(logits: Any, moves: Any, luck: Any, fallback: Any) -> NDArray[np.int64]:
    """`sample` for those who need only the actions. It overwrites and returns `fallback`."""
    sample(logits, moves, luck, np.empty_like(fallback), np.empty(len(luck), np.float32), fallback)
    return fallback
