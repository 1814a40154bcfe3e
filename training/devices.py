"""Where a run computes, and with how many threads."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch

from ..core.errors import UserError
from ..models import blas

# torch's generator and thread count belong to the process, so two runs in one process must take turns.
_process = threading.RLock()


def gpu_count() -> int:
    """Refuses a machine that has none."""
    if not torch.cuda.is_available():
        raise UserError("--device cuda was asked for, but torch sees no GPU. Try --device cpu.")
    return torch.cuda.device_count()


def choose_device(asked: str, worker: int = 0) -> str:
    """Workers take the GPUs in turn. `auto` stays on the CPU, as no GPU has been measured to be faster."""
    return f"cuda:{worker % gpu_count()}" if asked == "cuda" else "cpu"


@contextmanager
def computing(threads: int, in_torch: bool = False) -> Iterator[None]:
    """Set the process up for a run, and leave it as it was found.

    The threads go to NumPy, which does the built-in cells' products, or else to torch: see `blas.one_pool`.
    """
    # glibc hands large blocks of memory back to the system, and every batch would have to fetch them again.
    # It stops doing so once it has seen a still larger block freed. On other systems this line does nothing.
    np.empty(30 << 20, np.uint8)
    with _process, torch.random.fork_rng(devices=[]), blas.limited_to(threads):
        before = torch.get_num_threads()
        torch.set_num_threads(threads if in_torch else 1)
        torch.set_flush_denormal(True)  # L2 makes unused weights tiny, and tiny numbers are slow.
        try:
            yield
        finally:
            torch.set_flush_denormal(False)
            torch.set_num_threads(before)
