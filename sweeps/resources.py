"""Whether a sweep fits this machine: its cores, memory and disk."""

import shutil

import loky
from rich.filesize import decimal

from ..config.models import model_spec
from ..config.settings import Settings
from ..core.errors import UserError
from ..core.memory import available_memory
from ..store.dataset import Manifest
from ..store.workspace import Workspace

WORKER_BYTES = 500_000_000  # Python, torch and a batch
GPU_WORKER_BYTES = 2_000_000_000  # an estimate, with CUDA's libraries
JOBS_ON_A_GPU = 2  # One prepares a batch while the other computes.
WEIGHT_COPIES = 8  # the weights, their gradients, the optimiser's state, an average, the best, a checkpoint


def weight_bytes(data: Manifest, settings: Settings) -> int:
    """Roughly what a run's weights take, without building them."""
    model = model_spec(settings.model)
    directions = 2 if model.bidirectional or settings.leaf_rnn == "bilstm" else 1
    width = settings.hidden * directions
    encoder = 5 * width * (data.vector_size + width) * model.layers
    head = 4 * width * settings.head_hidden
    if data.task_spec.label == "text":
        head = data.vocabulary_size * (width + data.vector_size)
    vectors = 0 if settings.vectors == "fixed" else data.vocabulary_size * data.vector_size
    return 4 * (encoder + head + vectors)


def default_jobs(weights: int, device: str) -> int:
    """One worker for each core that this process may use, or fewer if memory is short.

    A dataset does not count: the workers share its mapped files, which the system reads again at need.
    """
    jobs, each = int(loky.cpu_count()), WORKER_BYTES
    if device == "cuda":
        from ..training.devices import gpu_count

        jobs, each = min(jobs, JOBS_ON_A_GPU * gpu_count()), GPU_WORKER_BYTES
    return max(1, min(jobs, available_memory() // (each + WEIGHT_COPIES * weights)))


def check_disk(workspace: Workspace, runs: int, needed: int) -> None:
    free = shutil.disk_usage(workspace.root).free
    if needed > free:
        raise UserError(
            f"These {runs:,} runs need about {decimal(needed)}, and the disk of {workspace.root} has "
            f"{decimal(free)} free. Make room (see `treelstm list`), or sweep fewer."
        )
