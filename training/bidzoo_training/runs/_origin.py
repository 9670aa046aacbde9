"""Finds the policies that a recipe names again, wherever the run is resumed from."""

import os
import warnings
from contextlib import chdir
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from bidzoo import Policy, get_game, load_policy
from bidzoo.errors import BidzooError, shown
from bidzoo.files import file_hash
from bidzoo_training.arena import enter
from bidzoo_training.players import bundled


class Origin(BaseModel):
    """The folder that a run was started in, and the SHA-256 of each policy file that it read."""

    format_version: Literal[1] = 1
    folder: str = os.curdir
    digests: dict[str, str | None] = {}

    def load(self, source: str, game: str, own_copy: Path | None = None) -> Policy:
        """The policy that `source` named at the start. The first call for it notes its file.

        A shipped player may have been retrained since. The new one then takes its place, unless
        the run has its `own_copy` of the old one.
        """
        if source not in self.digests:
            (found,) = enter(get_game(game), [source])
            self.folder = self.folder if self.digests else os.getcwd()
            self.digests[source] = found.digest
            return found.policy
        shipped = bundled.checkpoints(game).get(bundled.split_suffix(source)[0].strip().lower())
        if not shipped:
            return self._users_own(source, game)
        if file_hash(shipped) == self.digests[source]:
            return load_policy(source, game)
        stand_in = f"the one in {own_copy}" if own_copy else "the new one"
        warnings.warn(
            f"{source} has been retrained since the run began, so {stand_in} takes its place.",
            stacklevel=1,
        )
        return load_policy(own_copy or source, game)

    def _users_own(self, source: str, game: str) -> Policy:
        problems: list[str] = []
        for folder in (self.folder, os.curdir):  # The second is for a project that has been moved.
            try:
                with chdir(folder):
                    (found,) = enter(get_game(game), [source])
                    if found.digest == self.digests[source]:
                        return found.policy
                problems.insert(0, "It has changed since.")
            except BidzooError as error:
                problems.append(str(error))
            except OSError as error:
                problems.append(f"Cannot read {error.filename}: {error.strerror}.")
        raise BidzooError(
            f"The run was started in {self.folder} with the policy {shown(source)}. {problems[0]} "
            "Put that policy back, or start a new run from this one's with --init."
        )
