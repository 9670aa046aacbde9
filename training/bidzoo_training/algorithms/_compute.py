"""Where the arithmetic happens: the device, the precision, a run's threads and its processes."""

import math
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, contextmanager, nullcontext
from itertools import chain
from typing import TypeVar

import numpy as np
import torch
import torch.distributed as dist
from numba.core.codegen import get_host_cpu_features
from numpy.typing import NDArray
from torch import Tensor

from bidzoo.errors import BidzooError, shown
from bidzoo.kit.arrays import Floats, Ints
from bidzoo_training.algorithms._compiled_mlp import CompiledMlp
from bidzoo_training.algorithms._processes import rank_and_size
from bidzoo_training.networks import Mlp, Network
from bidzoo_training.recipes import Recipe
from bidzoo_training.threads import usable_cores, without_subnormals

Piece = TypeVar("Piece")
Result = TypeVar("Result")

# A CPU compiles a bfloat16 product anew for each shape, which takes far longer than the product.
# So batches come in few sizes: multiples of this.
_GRAIN = 32
# Narrower layers gain less from bfloat16 than the conversions cost.
_BFLOAT16_WIDTH = 128
# Wider layers outgrow the cache, and are no slower in PyTorch.
_COMPILED_WIDTH = 256


class Compute:
    """The device, precision and threads of a `recipe`, and the other processes of its run.

    With just one process, all that combines processes does nothing. `map` uses threads only if the
    run's network is `thread_safe`.
    """

    def __init__(self, recipe: Recipe, thread_safe: bool = True) -> None:
        self.rank, self.size = rank_and_size()
        self.device = _checked_device(recipe.device, int(os.environ.get("LOCAL_RANK", self.rank)))
        self.num_threads = recipe.threads or usable_cores()
        self.mappers = self.num_threads if thread_safe else 1
        """The threads that `map` uses."""
        self._pool = ThreadPoolExecutor(self.num_threads, "bidzoo", torch.set_num_threads, (1,))
        self._split = min(recipe.split, self.size)
        is_wide = recipe.network == "mlp" and recipe.width >= _BFLOAT16_WIDTH
        pays = is_wide and self.device.type == "cpu" and _has_bfloat16()
        self._bfloat16 = pays if recipe.precision == "auto" else recipe.precision == "bfloat16"
        fits = max(recipe.width, recipe.critic_width) <= _COMPILED_WIDTH
        is_cpu_float = self.device.type == "cpu" and not self._bfloat16
        self._compiles = recipe.compiled and fits and is_cpu_float
        self._mlps: dict[tuple[torch.nn.Module, ...], CompiledMlp] = {}

    @contextmanager
    def threads(self, count: int = 1) -> Iterator[None]:
        """Gives PyTorch this many of its own. Its sums come out otherwise for each count."""
        before = torch.get_num_threads()
        torch.set_num_threads(count)
        try:
            yield
        finally:
            torch.set_num_threads(before)

    def map(self, job: Callable[[Piece], Result], pieces: Sequence[Piece]) -> list[Result]:
        """What `job` gives for each piece. The threads share them, and the first stays on this one.

        So that the weights do not depend on the threads, no piece may read what another writes.
        """
        results: dict[int, Result] = {}

        @without_subnormals()
        def work(numbers: Iterable[int]) -> None:
            for number in numbers:
                results[number] = job(pieces[number])

        later = iter(range(1, len(pieces)))
        helpers = [self._pool.submit(work, later) for _ in pieces[1 : self.mappers]]
        try:
            work(chain([0] if pieces else [], later))
        finally:
            wait(helpers)
        for helper in helpers:
            helper.result()
        return [results[number] for number in range(len(pieces))]

    def share(self, count: int) -> int:
        """This process's part of the recipe's `games` or `minibatch`, under its `split`."""
        return math.ceil(count / self._split)

    def compiled(self, network: Network) -> CompiledMlp | None:
        """The faster way to run this network, if it has one here."""
        module = network.module
        if not self._compiles or type(module) is not Mlp:
            return None
        is_frozen = not all(each.requires_grad for each in module.parameters())
        layers = tuple(module.modules())
        is_hooked = any(each._forward_hooks or each._forward_pre_hooks for each in layers)
        if is_frozen or is_hooked:
            return None
        if layers not in self._mlps:
            self._mlps = {layers: CompiledMlp(module, network.architecture.critic_sees_all)}
        return self._mlps[layers].load()

    def precision(self) -> AbstractContextManager[object]:
        return torch.autocast(self.device.type, torch.bfloat16) if self._bfloat16 else nullcontext()

    def tensor(self, array: NDArray[np.generic]) -> Tensor:
        """The array on the device. On the CPU it shares the array's memory."""
        return torch.from_numpy(array).to(self.device)

    def infer(
        self, network: Network, rows: Floats, memory: Floats | None = None
    ) -> tuple[Floats, Floats, Floats | None]:
        """What `network(rows, memory)` gives, with arrays in place of tensors."""
        count = len(rows)
        inputs = [self.tensor(array) for array in (rows, memory) if array is not None]
        with torch.inference_mode(), self.precision():
            if self._bfloat16:
                grain = max(_GRAIN, 2 ** count.bit_length() // _GRAIN)
                spare = -count % grain
                inputs = [torch.nn.functional.pad(x.bfloat16(), (0, 0, 0, spare)) for x in inputs]
            outputs = network(*inputs)
        logits, values, *after = (x.cpu().numpy()[:count] for x in outputs if x is not None)
        return logits, values, after[0] if after else None

    def minibatches(self, order: Ints, count: int) -> Sequence[Tensor]:
        """Splits the indices evenly. In bfloat16 it leaves out a few, to keep to few sizes."""
        if self._bfloat16 and len(order) > 16 * count * _GRAIN:
            order = order[len(order) % (count * _GRAIN) :]
        return self.tensor(order).tensor_split(count)

    def average(self, tensors: Iterable[Tensor]) -> None:
        """Replaces each tensor of floats by its mean over the processes, in one exchange."""
        self._blend(tensors, 1 / self.size)

    def copy_first(self, tensors: Iterable[Tensor]) -> None:
        """Replaces each tensor of floats by the first process's."""
        self._blend(tensors, float(self.rank == 0))

    @torch.no_grad()
    def _blend(self, tensors: Iterable[Tensor], own_share: float) -> None:
        if self.size > 1:
            floats = [tensor for tensor in tensors if tensor.is_floating_point()]
            flat = torch.cat([tensor.flatten().cpu() for tensor in floats]) * own_share
            dist.all_reduce(flat)
            for tensor, mean in zip(floats, flat.split([t.numel() for t in floats]), strict=True):
                tensor.copy_(mean.view_as(tensor))


def _has_bfloat16() -> bool:
    features = get_host_cpu_features().split(",")
    return "+avx512bf16" in features or "+amx-bf16" in features


def _checked_device(name: str, local_rank: int) -> torch.device:
    kind, _, index = name.partition(":")
    if kind not in ("cpu", "cuda", "mps") or (index and not index.isdecimal()):
        raise BidzooError(f'device must be "cpu", "cuda", "cuda:N" or "mps", not {shown(name)}.')
    if kind == "cpu":
        return torch.device("cpu")
    present = (
        torch.cuda.device_count() if kind == "cuda" else int(torch.backends.mps.is_available())
    )
    if int(index or 0) >= present:
        raise BidzooError(f'PyTorch finds no device "{name}" here. Use the device "cpu".')
    return torch.device(kind, int(index) if index else local_rank % present)
