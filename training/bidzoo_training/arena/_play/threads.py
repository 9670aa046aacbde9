"""Keeps PyTorch's arithmetic the same from run to run."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def one_torch_thread() -> Iterator[None]:
    """Torch's sums can round differently on more threads, which would change a few moves."""
    torch = sys.modules.get("torch")
    if torch is None or (before := torch.get_num_threads()) == 1:
        yield
        return
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)
