"""Lets a package offer names that need PyTorch, without loading it until one is used."""

import importlib
from collections.abc import Callable, Mapping, Sequence

from bidzoo.extras import needs_extra


def loaded_at_first_use(
    package: str, modules: Mapping[str, Sequence[str]]
) -> Callable[[str], object]:
    """A `__getattr__` for the package, which finds each name in its submodule."""

    def find(name: str) -> object:
        for module, names in modules.items():
            if name in names:
                with needs_extra("train", "Training"):
                    return getattr(importlib.import_module(f"{package}.{module}"), name)
        raise AttributeError(f"module {package!r} has no attribute {name!r}")

    return find
