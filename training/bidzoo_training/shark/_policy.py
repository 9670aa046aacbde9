"""The shark: a master, until its rivals' moves show that they are not."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from bidzoo.engine import NOBODY, Tables
from bidzoo.errors import BidzooError
from bidzoo.policies import MemoryPolicy, checked_inputs
from bidzoo_training.planning import (
    MasterPolicy,
    Values,
    copied,
    imagined,
    matrices,
    open_choices,
    solve,
)
from bidzoo_training.shark._clues import clues, sights_of
from bidzoo_training.shark._reader import EVIDENCE, Reader
from bidzoo_training.shark._response import sampled_prospects

RESPECT = 2.0
"""Added to the reader's log odds, so that a rival counts as a master until it shows otherwise."""
SAMPLES = 256
# A master is not worth solving the round for below this chance.
_NEGLIGIBLE = 0.02
# No single pick is taken as proof, since neither forecast is exact.
_LEEWAY = 0.01


class SharkPolicy(MemoryPolicy):
    """Weighs, for each rival, whether it is a master, and how it will choose if it is not.

    Get one from `load_policy`.

    Args:
        master: How it plays among masters.
        reader: What judges the rivals' moves.
        values: The chances of a lone seat that foresees its rivals' secret choices.
        open_policy: Its open moves among weaker rivals.
        name: What reports call it.
        options: The game's options, for the rules that an observation does not show.
    """

    observation, thread_safe = "recall", True

    def __init__(
        self, master: MasterPolicy, reader: Reader, values: Values, open_policy: Any, name: str,
        options: Any,
    ) -> None:  # fmt: skip
        self.master, self.reader, self.values, self.open_policy = (
            master,
            reader,
            values,
            open_policy,
        )
        self.name, self.path, self.steps = name, open_policy.path, open_policy.steps
        self._game, self._options = values.game, options
        rivals = self._game.players[-1] - 1
        self._memory = np.dtype([
            ("seen", np.float32, self._game.fields.sizes["recall"]),
            ("evidence", np.float32, (rivals, 2 * EVIDENCE)),
            # The log odds for a master that its picks have given, and that each next one would.
            ("pick_odds", np.float32, rivals),
            ("next_odds", np.float32, (rivals, len(self._game.actions))),
            ("is_master", np.float32, rivals),
        ])  # fmt: skip

    def __repr__(self) -> str:
        return f"<{self.name} policy for {self._game.name}>"

    def rules_warning(self, options: Any) -> str | None:
        return self.open_policy.rules_warning(options)

    def new_memory(self, count: int) -> NDArray[np.void]:
        """Records. In each, `is_master` has the chance that each rival, clockwise, is a master."""
        return np.zeros(count, self._memory)

    def act_with_memory(
        self, observations: Any, action_masks: Any, memory: Any, rng: np.random.Generator
    ) -> tuple[NDArray[np.int64], NDArray[np.void]]:
        seen, masks = checked_inputs(self._game, "recall", observations, action_masks)
        if getattr(memory, "dtype", None) != self._memory or memory.shape != (len(seen),):
            raise BidzooError(f"{self.name} needs a row of its new_memory for each observation.")
        seen, after = seen[:, : self._game.fields.sizes["recall"]], memory.copy()
        keys = rng.bit_generator.random_raw(len(seen))
        has_choice = masks.sum(axis=1) > 1
        tables = imagined(self._game, self._options, seen, masks * has_choice[:, None], keys)
        actions, counts = masks.argmax(axis=1), tables.states["num_players"]
        for count in np.unique(counts).tolist():
            rows = np.flatnonzero(counts == count)
            own = self._read(seen[rows], after[rows], count - 1)
            is_secret, is_free = tables.states["choosers"][rows] != 0, has_choice[rows]
            if len(chosen := np.flatnonzero(is_free & is_secret)):
                games = copied(self._game, tables.states, rows[chosen])
                actions[rows[chosen]], own["next_odds"][chosen, : count - 1] = self._pick(
                    games, masks[rows[chosen]] != 0, own[chosen], rng
                )
            is_weak = own["is_master"][:, : count - 1].mean(axis=1) < 0.5
            for policy, part in (self.open_policy, is_weak), (self.master.open_policy, ~is_weak):
                if len(asked := rows[part & is_free & ~is_secret]):
                    actions[asked] = policy.act(seen[asked], masks[asked], rng)
            after[rows] = own
        return actions, after

    @torch.inference_mode()
    def _read(self, seen: Any, memory: Any, rivals: int) -> NDArray[np.void]:
        """Adds to this memory what the rivals have done since it was written."""
        game, evidence = self._game, memory["evidence"][:, :rivals]
        found = clues(game, sights_of(game, memory["seen"]), sights_of(game, seen), rivals)
        evidence += self.reader.weigh(found).numpy()
        turns, pickers, actions, _ = found.picks
        memory["pick_odds"][turns, pickers] += memory["next_odds"][turns, pickers, actions]
        memory["seen"], memory["next_odds"] = seen, 0
        picks = memory["pick_odds"][:, :rivals]
        # Rivals often play alike, so each one's picks count half for the others.
        odds = torch.from_numpy((picks + picks.sum(axis=1, keepdims=True)) / 2 + RESPECT)
        odds += self.reader.master_odds(torch.from_numpy(evidence.copy()))
        memory["is_master"][:, :rivals] = odds.sigmoid().numpy()
        return memory

    def _pick(
        self, tables: Tables, masks: Any, memory: Any, rng: np.random.Generator
    ) -> tuple[NDArray[np.int64], NDArray[np.float32]]:
        """Its secret choices, and the log odds for a master that each of a rival's would give."""
        legal, rivals = open_choices(tables), int(tables.states["num_players"][0]) - 1
        is_master, evidence = memory["is_master"][:, :rivals], memory["evidence"][:, :rivals].copy()
        forecast = self.reader.forecast(
            sights_of(self._game, memory["seen"]), evidence, legal[:, 1:]
        )
        solved = np.concatenate([legal[:, :1], forecast], axis=1, dtype=np.float32)
        if len(rows := np.flatnonzero(is_master.max(axis=1) > _NEGLIGIBLE)):
            solved[rows] = self._equilibrium(copied(self._game, tables.states, rows))
        expected = forecast + is_master[..., None] * (solved[:, 1:] - forecast)
        # The largest of these is a sample of the master's mix.
        worth = np.log(solved[:, 0] + 1e-30) + rng.gumbel(size=masks.shape)
        any_weak, most_weak = is_master.min(axis=1) < 0.5, is_master.mean(axis=1) < 0.5
        responses = (self.values, 0, most_weak), (self.master.values, NOBODY, any_weak & ~most_weak)
        for values, lone, part in responses:
            if len(rows := np.flatnonzero(part)):
                games = copied(self._game, tables.states, rows)
                asked = games, values, lone, masks[rows], expected[rows], SAMPLES, rng
                worth[rows] = sampled_prospects(*asked)[0][..., 0]
        odds = np.log((solved[:, 1:] + _LEEWAY) / (forecast + _LEEWAY))
        return np.where(masks, worth, -np.inf).argmax(axis=1), odds

    def _equilibrium(self, tables: Tables) -> NDArray[np.float32]:
        """`[game, seat, action]`: how masters would mix."""
        shape = len(tables.states), tables.states["num_players"][0], len(self._game.actions)
        found = np.zeros(shape, np.float32)
        for matrix in matrices(tables, self.master.values):
            mixes = solve(matrix.chances)
            for seat, actions in enumerate(matrix.actions):
                found[matrix.games[:, None], seat, actions] = mixes[:, seat, : actions.shape[1]]
        return found
