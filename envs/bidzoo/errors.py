"""The errors that a user's mistake can raise. Each message names the cause and the way out."""

__all__ = ["BidzooError", "IllegalActionError", "IllegalActionWarning", "MissingExtraError"]


class BidzooError(ValueError):
    """Bad input: an option, a deal, an action, a name or a file."""


class IllegalActionError(BidzooError):
    """An action that is in the action space, but that the rules forbid at this moment."""

    row: int | None = None
    """If a policy gave it, its place among the games that were asked about."""


class MissingExtraError(BidzooError, ImportError):
    """A feature whose optional dependencies are not installed."""


class IllegalActionWarning(UserWarning):
    """An illegal action was replaced by the lowest legal one."""
