"""The one place where a policy is asked for its chances."""

import math
import warnings

import numpy as np

from bidzoo.engine import checked_actions
from bidzoo.errors import BidzooError
from bidzoo.kit import Game, shown
from bidzoo.kit.arrays import Bools, Doubles, Floats, Ints, Masks
from bidzoo.policies._protocol import Policy, has_probabilities, policy_name

DRAWS = 32
"""How often `act` is asked about one position, to check its chances or to estimate them."""

_ROUNDING = 1e-3
_STAKES = 0.5 / 4.0 ** np.arange(4)
_SUSPICIONS = _FLATTER, _SHARPER, _OTHER = range(3)
_FALSE_DOUBTS = 1e-6
_PROOF = math.log(len(_SUSPICIONS) * len(_STAKES) / _FALSE_DOUBTS)


class CheckedProbabilities:
    """The chances by which a policy without memory acts. Keep one for all your questions to it.

    What its `probabilities` state is held against what its `act` does. Of `n` positions, about
    the root of `n` go to `act` 32 times each, with a generator that is not the caller's.

    The test is a set of bets on the actions, each fair if the statement is true. So their winnings
    reach a million times the stakes at most once in a million, however long they go on.

    Args:
        policy: The policy to ask.
        game: The game that it plays.
    """

    def __init__(self, policy: Policy, game: Game) -> None:
        self.policy = policy
        self.doubted = False
        """Whether `act` has shown that `probabilities` is untrue."""
        self._game, self._name = game, f"the policy {shown(policy_name(policy))}"
        self._rng, self._positions = np.random.default_rng(0), 0
        self._log_winnings = np.zeros((len(_SUSPICIONS), len(_STAKES)))

    def __call__(self, observations: Floats, masks: Masks, rng: np.random.Generator) -> Doubles:
        """The chance of each action, with a row for each observation.

        If the policy has no `probabilities`, this is how often `act` takes each in 32 draws from
        `rng`. So it is too, after a warning, once they are doubted.

        Raises:
            BidzooError: As in `stated`.
        """
        was_doubted = self.doubted
        if (chances := self.stated(observations, masks)) is not None:
            return chances
        if self.doubted and not was_doubted:
            warnings.warn(
                f"{policy_name(self.policy)} does not choose by its `probabilities`, so its "
                "chances are estimated from `act`.",
                stacklevel=2,
            )
        draws = self._draws(observations, masks, rng)
        return (draws[..., None] == np.arange(masks.shape[1])).mean(axis=1)

    def stated(
        self, observations: Floats, masks: Masks, taken: Ints | None = None
    ) -> Doubles | None:
        """The policy's `probabilities`, or `None` if it has none or they are doubted.

        Args:
            observations: As for `act`.
            masks: Likewise.
            taken: What it chose in these positions, if it has been asked. This sharpens the test.

        Raises:
            BidzooError: If they are no distribution over the legal actions, or `act` breaks a rule.
        """
        if self.doubted or not has_probabilities(self.policy):
            return None
        legal = masks != 0
        tried = self._to_try(legal)
        sample = observations[tried], masks[tried]  # Before a policy can write over them.
        chances = self._distribution(self.policy.probabilities(observations, masks), legal)
        if taken is not None:
            self._bet(chances, legal, taken[:, None])
        if len(tried):
            self._bet(chances[tried], legal[tried], self._draws(*sample, self._rng))
        self.doubted = bool(self._log_winnings.max() > _PROOF)
        return None if self.doubted else chances

    def _to_try(self, legal: Bools) -> Ints:
        free, before = np.flatnonzero(legal.sum(axis=1) > 1), self._positions
        self._positions += len(free)
        count = math.isqrt(before + len(free)) - math.isqrt(before)
        return self._rng.choice(free, count, replace=False) if count else free[:0]

    def _draws(self, observations: Floats, masks: Masks, rng: np.random.Generator) -> Ints:
        if not len(masks):
            return np.zeros((0, DRAWS), np.int64)
        legal = ((masks != 0) @ (1 << np.arange(masks.shape[1]))).repeat(DRAWS)
        given = self.policy.act(observations.repeat(DRAWS, 0), masks.repeat(DRAWS, 0), rng)
        return checked_actions(self._game, given, legal, self._name).reshape(-1, DRAWS)

    def _distribution(self, given: object, legal: Bools) -> Doubles:
        def refusal(problem: str) -> BidzooError:
            return BidzooError(f"The probabilities of {self._name} must {problem}.")

        try:
            chances = np.asarray(given, np.float64)
        except (TypeError, ValueError, RuntimeError) as error:
            raise refusal(f"be an array of numbers ({error})") from None
        if chances.shape != legal.shape:
            raise refusal(f"have shape {legal.shape}, not {chances.shape}")
        if (chances < 0).any():
            raise refusal(f"be 0 or more, not {chances[chances < 0][0]:.3g}")
        totals, chances = chances.sum(axis=1), np.where(legal, chances, 0)
        if (wrong := ~(abs(totals - 1) <= _ROUNDING)).any():
            raise refusal(f"add up to 1 in each row, not to {totals[wrong][0]:.3g}")
        if ((kept := chances.sum(axis=1, keepdims=True)) < 1 - 2 * _ROUNDING).any():
            raise refusal(f"share out 1 among the legal actions, not {kept.min():.3g}. Mask them")
        return chances / kept

    def _bet(self, chances: Doubles, legal: Bools, actions: Ints) -> None:
        """Each return is a rival account's chance of `actions[row, draw]` over the stated one."""
        stated = np.take_along_axis(chances, actions, axis=1).clip(1e-100)
        returns = {
            _FLATTER: 1 / (stated * legal.sum(axis=1, keepdims=True)),
            _SHARPER: stated / (chances**2).sum(axis=1, keepdims=True),
        }
        if actions.shape[1] == DRAWS:
            # Pólya's urn learns whatever a position's true chances are from its earlier draws.
            repeats = np.tril(actions[..., None] == actions[:, None], -1).sum(axis=2)
            urn = (4 * stated + repeats) / (4 + np.arange(DRAWS))
            returns[_OTHER] = np.exp(np.log(urn / stated).sum(axis=1).clip(max=100))
        for suspicion, each in returns.items():
            self._log_winnings[suspicion] += np.log1p(np.outer(_STAKES, each - 1)).sum(axis=1)
