"""The optimiser and its rates, in the two ways that a recipe can give them.

A recipe names its `optimiser`, or else has a rate for each, and the first that is not zero chooses.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

from bidzoo.errors import BidzooError

USUAL_RATES = {"soap": 0.03, "muon": 0.02, "adam": 0.003}
RATE_OF_EACH = frozenset({"soap_rate", "muon_rate"})
RATE_KEYS = RATE_OF_EACH | {"optimiser", "learning_rate", "adam_rate"}


class Rates(NamedTuple):
    """The optimiser, its first learning rate, and Adam's for the weights that it leaves."""

    optimiser: str
    own: float
    adam: float

    def of_each(self) -> dict[str, float]:
        """The keys that say the same without `optimiser`."""
        if self.optimiser == "adam":
            return {"muon_rate": 0.0, "learning_rate": self.adam}
        return {f"{self.optimiser}_rate": self.own, "learning_rate": self.adam}


def with_rates(entries: Mapping[str, Any]) -> dict[str, Any]:
    """A recipe's entries, with the rates that follow from its `optimiser`."""
    name = entries.get("optimiser")
    if name is None and "adam_rate" in entries:
        raise BidzooError('adam_rate needs an optimiser, as in optimiser = "soap".')
    if not isinstance(name, str) or name not in USUAL_RATES:
        return dict(entries)
    if both := RATE_OF_EACH & entries.keys():
        raise BidzooError(f"The optimiser's rate is learning_rate. Leave out {min(both)}.")
    rate = entries.get("learning_rate", USUAL_RATES[name])
    return {**entries, **Rates(name, rate, rate).of_each()}


def respelled(entries: Mapping[str, Any], rates: Rates, given: Mapping[str, Any]) -> dict[str, Any]:
    """A recipe's entries, with its `rates` in the keys that go with the overrides `given`."""
    others = {key: value for key, value in entries.items() if key not in RATE_KEYS}
    if "optimiser" in given:  # Another optimiser starts from its own usual rate.
        stays = str(given["optimiser"]).strip().lower() == rates.optimiser
        return others | ({"learning_rate": rates.own, "adam_rate": rates.adam} if stays else {})
    needs_each = "optimiser" in entries and RATE_OF_EACH & given.keys()
    kept = others | rates.of_each() if needs_each else dict(entries)
    if "muon_rate" in given:  # Whoever sets it means Muon, whatever the recipe used.
        kept.pop("soap_rate", None)
    return kept
