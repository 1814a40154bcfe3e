"""Reading and writing what is stored: versioned JSON records and safetensors arrays."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict
from safetensors import SafetensorError

from . import atomic
from .errors import UserError

FORMAT = 1

Arrays = dict[str, NDArray[Any]]


class Record(BaseModel):
    """A JSON file that carries the format version."""

    model_config = ConfigDict(frozen=True)

    format: int = FORMAT

    @classmethod
    def read(cls, path: Path) -> Self:
        with _reading(path):
            fields = json.loads(path.read_bytes())
            if fields["format"] > FORMAT:
                raise UserError(
                    f"{path} has format {fields['format']}, and this release reads up to {FORMAT}. "
                    "Upgrade treelstm."
                )
            return cls.model_validate(fields)

    def write(self, path: Path) -> None:
        atomic.write_file(path, self.model_dump_json(indent=1).encode())


def read_arrays(path: Path) -> Arrays:
    with _reading(path):
        return safetensors.numpy.load_file(path)


def pack_arrays(arrays: Mapping[str, NDArray[Any]]) -> bytes:
    """The bytes of a safetensors file."""
    return safetensors.numpy.save({name: np.asarray(array, order="C") for name, array in arrays.items()})


def digest(*parts: Any) -> str:
    """A short name for some content: arrays, and anything that JSON can hold."""
    state = hashlib.sha256()
    for part in parts:
        if isinstance(part, np.ndarray):
            state.update(f"{part.dtype}{part.shape}".encode())
            state.update(np.ascontiguousarray(part).data)
        else:
            state.update(json.dumps(part, sort_keys=True).encode())
    return state.hexdigest()[:16]


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise UserError(f"{path} is missing. Restore it, or delete its folder and make it again.") from None
    except (ValueError, KeyError, TypeError, SafetensorError) as error:
        raise UserError(f"{path} is damaged. Restore it, or delete it and make it again.") from error
