"""The BLAS under NumPy's products: its kernels and its threads."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import cache

import scipy.linalg  # noqa: F401  It brings the BLAS that compiled loops call, which must be loaded to be found.
import torch
from threadpoolctl import ThreadpoolController


@cache
def _libraries() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


@cache
def small_products_are_fast() -> bool:
    """With AVX-512, OpenBLAS multiplies small matrices where they lie."""
    kernels = {library.get("architecture") for library in _libraries().info()}
    return bool(kernels & {"SkylakeX", "Cooperlake", "SapphireRapids"})


def is_threaded() -> bool:
    return any(library.num_threads > 1 for library in _libraries().lib_controllers)


def limited_to(threads: int) -> AbstractContextManager[object]:
    limit: AbstractContextManager[object] = _libraries().limit(limits=threads)
    return limit


@contextmanager
def one_pool() -> Iterator[None]:
    """Where torch has threads, leave the cores to them. Two pools that wait by spinning starve each other."""
    if torch.get_num_threads() == 1:
        yield
    else:
        with limited_to(1):
            yield
