"""Turns a missing optional dependency into the command that installs it."""

import platform
from collections.abc import Iterator
from contextlib import contextmanager

from bidzoo.errors import MissingExtraError

__all__ = ["needs_extra"]


@contextmanager
def needs_extra(extra: str, feature: str) -> Iterator[None]:
    """Wraps the imports that `feature` takes from the given `extra`.

    Raises:
        MissingExtraError: If one of them is not installed. It says what to run.
    """
    try:
        yield
    except ModuleNotFoundError as error:
        remedy = f'In a clone of bidzoo, run: pip install ".[{extra}]"'
        if (error.name, platform.system(), platform.machine()) == ("torch", "Darwin", "x86_64"):
            remedy = "No recent release of it runs on an Intel Mac, or on Python under Rosetta."
        raise MissingExtraError(
            f"{feature} needs {error.name or 'a package that is missing'}. {remedy}"
        ) from error
