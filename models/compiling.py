"""Compiles a loop on first use, and keeps the machine code on disk for as long as the source is the same.

A compiled loop checks no bounds. Whoever calls one makes sure of its indices first.
"""

import hashlib
import inspect
import sys
from collections.abc import Callable
from contextlib import suppress
from importlib.resources import files
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.core.runtime.nrt import rtsys
from numba.extending import intrinsic

from ..core import trees

Function = TypeVar("Function", bound=Callable[..., Any])


def _source_digest() -> str:
    """A digest of every file from which a compiled loop can take a function or a constant."""
    paths = [*sorted(Path(str(files("treelstm.models"))).rglob("*.py")), Path(inspect.getfile(trees))]
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths if path.is_file())).hexdigest()[:16]


_SOURCE_DIGEST = _source_digest()


class _Cache(FunctionCache):
    """Numba's own cache watches only the file that defines a loop, and not those that the loop inlines."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        # The digest is in the files' names, so that no process can read old code under a new index.
        self.name = f"{function.__module__}.{function.__name__}-{sys.implementation.cache_tag}"
        stamp = self._impl.locator.get_source_stamp()
        self._cache_file = IndexDataCacheFile(self.cache_path, f"{self.name}-{_SOURCE_DIGEST}", stamp)

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        # Numba would first import all that its compiler knows. Stored code needs only this.
        rtsys.initialize(target_context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(sig, target_context)

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(OSError):  # The cache only saves time, so a full disk must not stop a run.
            super().save_overload(sig, data)
            for path in Path(self.cache_path).glob(f"{self.name}-*.nb[ic]"):
                if _SOURCE_DIGEST not in path.name:
                    path.unlink()


_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "fastmath": {"contract"}}


def inlined(function: Function) -> Function:
    """A part of compiled loops, which is copied into each of them."""
    return cast(Function, numba.njit(forceinline=True, **_OPTIONS)(function))


def summing(function: Function) -> Function:
    """A part that may add its numbers up in any order, and so several at a time."""
    options: dict[str, Any] = {**_OPTIONS, "fastmath": {"contract", "reassoc"}}
    return cast(Function, numba.njit(**options)(function))


def compiled(function: Function) -> Function:
    loop: Any = numba.njit(**_OPTIONS)(function)
    # Numba raises this if it can write to no folder. Each process then compiles the loop for itself.
    with suppress(RuntimeError):
        loop._cache = _Cache(function)
    return cast(Function, loop)


def _numbers_at(_: Any, address: Any, like: Any) -> Any:
    pointer = numba.types.CPointer(like.dtype)
    return pointer(address, like), lambda context, builder, _, given: builder.inttoptr(
        given[0], context.get_value_type(pointer)
    )


# In a loop, `numbers_at(address, like)[j]`. Unlike a slice of an array, it counts no references.
numbers_at: Callable[[int, Any], Any] = cast(Any, intrinsic(_numbers_at))
