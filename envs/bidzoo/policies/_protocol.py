"""What a policy is: the members that it must have, and those that it may."""

from collections.abc import Iterable
from typing import Any, Protocol, TypeGuard, runtime_checkable

import numpy as np

from bidzoo.engine import OBSERVATIONS
from bidzoo.errors import BidzooError


@runtime_checkable
class Policy(Protocol):
    """A player. It gets only observations and masks, so it cannot cheat.

    Any object with `observation` and `act` is one. It may have these members too:

    - `name`: what reports call it, by default its class's name.
    - `thread_safe`: whether several threads may call it at once.
    - `takes_forced_turns`: whether it may be asked when it has no choice.
    - `asks_a_model`: whether each call is costly, so that a rollout plays few games at a time.
    - `rules_warning(options)`: a sentence if it was made for other rules, and otherwise `None`.
    - `probabilities`: as in `TransparentPolicy`.
    - `new_memory` and `act_with_memory`, in place of `act`: as in `MemoryPolicy`.
    """

    observation: str
    """The observation that it needs: `"table"`, `"recall"` or `"history"`."""

    def act(self, observations: Any, action_masks: Any, rng: np.random.Generator, /) -> Any:
        """Chooses a move in each of several games.

        Args:
            observations: A row for each game, with shape `(N, F)`.
            action_masks: The legal actions in each, with shape `(N, A)`.
            rng: The source of any luck that it needs.

        Returns:
            One legal action for each row, with shape `(N,)`.
        """

    @classmethod
    def __subclasshook__(cls, other: type) -> Any:
        """A policy with memory is a `Policy` too, though it may lack `act`."""
        return (cls is Policy and hasattr(other, "act_with_memory")) or NotImplemented


class TransparentPolicy(Policy, Protocol):
    """A policy that tells the chances by which it acts."""

    def probabilities(self, observations: Any, action_masks: Any, /) -> Any:
        """The chances by which `act` chooses.

        Args:
            observations: As for `act`.
            action_masks: Likewise.

        Returns:
            The chance of each action, with shape `(N, A)`.
        """


class MemoryPolicy(Policy, Protocol):
    """A policy that remembers. It needs these two methods, but need not inherit from this class.

    Whoever seats it keeps one row of memory for each seat of each game, starts it afresh with each
    game, and calls it at every turn of that seat, forced ones too. So one object can fill many
    seats, and is told nothing that links them.
    """

    def new_memory(self, count: int, /) -> Any:
        """An array with `count` rows: what that many seats remember when their games start."""

    def act_with_memory(
        self, observations: Any, action_masks: Any, memory: Any, rng: np.random.Generator, /
    ) -> tuple[Any, Any]:
        """Chooses a move in each of several games, and remembers.

        Args:
            observations: As for `act`.
            action_masks: Likewise.
            memory: A row for each game, from `new_memory` or from the seat's last turn.
            rng: The source of any luck that it needs.

        Returns:
            One legal action for each row, and the rows' next memory, in the shape that it had.
        """

    def act(self, _observations: Any, _action_masks: Any, _rng: np.random.Generator, /) -> Any:
        raise BidzooError(
            f"The policy {policy_name(self)} needs its memory to act. Call act_with_memory, "
            "or let bidzoo.rollout, an environment or a bidzoo.policies.Seating keep it."
        )


def policy_name(policy: Policy) -> str:
    """What reports call this `policy`."""
    return str(getattr(policy, "name", type(policy).__name__))


def is_thread_safe(policy: Policy) -> bool:
    """Whether this `policy` says that several threads may call it at once."""
    return bool(getattr(policy, "thread_safe", False))


def rules_warning(policy: Policy, options: Any) -> str | None:
    """What this `policy` has to say if it was made for other rules than the game's `options`."""
    return policy.rules_warning(options) if hasattr(policy, "rules_warning") else None


def has_memory(policy: object) -> TypeGuard[MemoryPolicy]:
    """Whether this `policy` is to be called with memory, even if it has `act` too."""
    return hasattr(policy, "act_with_memory")


def needs_history(policies: Iterable[Policy | None]) -> bool:
    """Whether any of these `policies` can only be seated at `Tables` that keep the history."""
    return any(policy is not None and policy.observation == "history" for policy in policies)


def has_probabilities(policy: object) -> TypeGuard[TransparentPolicy]:
    """Whether this `policy` tells its chances from observations and masks alone."""
    return callable(getattr(policy, "probabilities", None)) and not has_memory(policy)


def takes_forced_turns(policy: Policy) -> bool:
    return has_memory(policy) or bool(getattr(policy, "takes_forced_turns", False))


def checked_policy(policy: Any, name: str) -> Policy:
    """`policy`, if it has the members that it must. `name` is what the user called it."""
    if has_memory(policy) or (hasattr(policy, "new_memory") and not hasattr(policy, "act")):
        methods = (getattr(policy, method, None) for method in ("new_memory", "act_with_memory"))
        if not all(map(callable, methods)):
            raise BidzooError(
                f"To have memory, the policy {name} needs both new_memory(count) and "
                "act_with_memory(observations, action_masks, memory, rng)."
            )
    elif hasattr(policy, "predict") and not hasattr(policy, "act"):
        raise BidzooError(f"{name} is not a policy. For an SB3 model, use bidzoo.sb3.as_policy.")
    elif not callable(getattr(policy, "act", None)):
        raise BidzooError(f"{name} is not a policy: it needs act(observations, action_masks, rng).")
    if getattr(policy, "observation", None) not in OBSERVATIONS:
        raise BidzooError(
            f'The policy {name} needs an attribute observation: "table", "recall" or "history".'
        )
    return policy
