"""Where a run computes, and with how many threads."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch
from threadpoolctl import threadpool_limits

from ..core.errors import UserError
from ..corpora.dataset import Dataset
from .settings import Settings

# torch's generator and thread count belong to the process, so two runs in one process must take turns.
_process = threading.RLock()


def require_gpu() -> None:
    if not torch.cuda.is_available():
        raise UserError("--device cuda was asked for, but torch sees no GPU. Try --device cpu.")


def choose_device(asked: str, dataset: Dataset, settings: Settings, worker: int = 0) -> str:
    """Workers take the GPUs in turn."""
    if asked == "cuda":
        require_gpu()
    if asked == "cuda" or (asked == "auto" and torch.cuda.is_available() and gpu_pays(dataset, settings)):
        return f"cuda:{worker % torch.cuda.device_count()}"
    return "cpu"


def gpu_pays(dataset: Dataset, settings: Settings) -> bool:
    """A GPU's time goes by the number of levels, and a CPU's by the size of a level's products."""
    width = settings.hidden * (2 if settings.leaf_rnn == "bilstm" else 1)
    texts = settings.batch_size * dataset.splits["train"].texts.shape[1]
    return dataset.manifest.task == "generation" or texts * width**2 >= 3_000_000


@contextmanager
def computing(threads: int) -> Iterator[None]:
    """Set the process up for a run, and leave it as it was found."""
    # glibc returns big blocks to the system until it has seen a bigger one freed, and every batch would
    # then fault its pages in again. Elsewhere this does nothing.
    np.empty(30 << 20, np.uint8)
    with _process, torch.random.fork_rng(devices=[]), threadpool_limits(threads):
        before = torch.get_num_threads()
        torch.set_num_threads(threads)
        torch.set_flush_denormal(True)  # L2 drives idle weights into a range where arithmetic crawls
        try:
            yield
        finally:
            torch.set_flush_denormal(False)
            torch.set_num_threads(before)
