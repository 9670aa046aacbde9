"""What a network is fed, declared once as named floats."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
from numba import types

from bidzoo.kit._compile import intrinsic
from bidzoo.kit._fields import Layout
from bidzoo.kit._uncompiled import widened


@dataclass(frozen=True)
class Feature:
    """A named part of a network's input: one float, or `rows` of them.

    With `parts`, each row is a record of those features instead, such as one for each opponent.
    """

    name: str
    """Its name in the record that rules write, and in `Spec.features`."""
    meaning: str
    """What it holds, in a few words."""
    _: KW_ONLY
    rows: int | None = None
    """How many entries it has, or `None` for just one."""
    parts: Sequence["Feature"] = ()
    """The features of each row, if a row is more than one float."""

    @property
    def dtype(self) -> np.dtype[Any]:
        """Its type in the record that rules write."""
        row = [(part.name, part.dtype) for part in self.parts] or np.float32
        return np.dtype((row, () if self.rows is None else (self.rows,)))


class Features(Layout[Feature]):
    """A network's features, in three levels.

    In a rule, `named(vector, features.dtype)` puts their names to a vector of floats.

    Args:
        table: The `Feature` list that every player has.
        recall: Those that recall adds.
        secrets: Those that only the critic gets.
    """


def _plain_named(vector: Any, dtype: Any) -> Any:
    held = [(name, kind) for name, (kind, start) in dtype.fields.items() if start < vector.nbytes]
    return widened(np.ndarray(1, held, vector)[0])


@intrinsic(_plain_named)
def named(_typing: Any, vector: Any, dtype: Any) -> Any:
    """Puts names to a vector of features, in a rule.

    Args:
        vector: A `float32` vector. It may end after any level, if no later feature is touched.
        dtype: The `dtype` of the `Features`.

    Returns:
        The same memory, as a record.
    """
    if not (vector.dtype == types.float32 and vector.layout == "C"):
        return None

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data = context.make_array(vector)(context, builder, args[0]).data
        return builder.bitcast(data, context.get_value_type(signature.return_type))

    return dtype.dtype(vector, dtype), build
