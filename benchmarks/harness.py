"""What the benchmarks share. Import it before NumPy, JAX or PyTorch, so that they use one core."""

import os
import platform
import sys
import time
from collections.abc import Callable, Mapping
from pathlib import Path

ALL_CORES = sorted(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else []
for variable in ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
    os.environ[variable] = "1"
os.environ["JAX_PLATFORMS"] = "cpu"
if ALL_CORES:
    os.sched_setaffinity(0, ALL_CORES[-1:])

AVX2_ALONE = "--avx2" in sys.argv and platform.machine().lower() in ("x86_64", "amd64")
if AVX2_ALONE:
    os.environ["NUMBA_CPU_NAME"] = "x86-64-v3"
    os.environ["NUMBA_CPU_FEATURES"] = "+avx2,+bmi,+bmi2,+fma,+lzcnt,+popcnt"
    os.environ["XLA_FLAGS"] = "--xla_cpu_max_isa=AVX2"


def heading(title: str, cores: str = "") -> None:
    """Prints a benchmark's title, and the processor that it runs on."""
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    names = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    core = cores or ("one core" if ALL_CORES else "not pinned to a core")
    print(f"\n== {title} ({next(names, platform.processor())}, {core})", flush=True)


def best_rates(jobs: Mapping[str, Callable[[], int]], repeats: int = 5) -> dict[str, float]:
    """Each job's best rate, in the units that it returns, a second.

    The jobs take turns, after one warm-up each, so that a slow spell hits all of them alike.
    """
    for job in jobs.values():
        job()
    rates = dict.fromkeys(jobs, 0.0)
    for _ in range(repeats):
        for name, job in jobs.items():
            start = time.perf_counter()
            done = job()
            rates[name] = max(rates[name], done / (time.perf_counter() - start))
    return rates


def row(*cells: str) -> None:
    """Prints a row of a Markdown table."""
    print("|", " | ".join(cells), "|", flush=True)


def percent(share: float, interval: tuple[float, float]) -> str:
    """A share in percent, with the larger half of its interval."""
    return f"{100 * share:.1f} ±{100 * max(share - interval[0], interval[1] - share):.1f}"
