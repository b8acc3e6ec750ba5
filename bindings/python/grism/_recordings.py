"""Where samples come from: an array, a file, or the files of a folder."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from grism import _native
from grism._arrays import bytes_of, on_host
from grism._errors import warn

Path = str | os.PathLike[str]
Source = Path | Sequence[Path] | ArrayLike
# The first sample, the number of samples, the band in hertz if it has one, and the label.
Annotation = tuple[int, int, tuple[float, float] | None, str]

_NOT_RECORDINGS = (".csv", ".jpg", ".json", ".log", ".md", ".pdf", ".png", ".py", ".sh", ".txt")


@dataclass(frozen=True, eq=False)
class Recording:
    """What is known of some samples. Unless they are an array, it is small enough to send."""

    name: str
    place: str | NDArray[Any]
    format: str
    samples: int
    rate: float | None
    centre: float | None
    channels: int = 1
    # The first sample after each, how many are missing there, and the centre from there on.
    breaks: list[tuple[int, int | None, float | None]] = field(default_factory=list)
    annotations: list[Annotation] = field(default_factory=list)
    files: list[str] = field(default_factory=list)

    @property
    def sample_bytes(self) -> int:
        return _native.sample_format(self.format)[1] * self.channels


class Reader:
    def __init__(self, recording: Recording) -> None:
        self._recording, self._width = recording, recording.sample_bytes
        if isinstance(recording.place, str):
            path = os.fsencode(recording.place)
            self._file = _native.Recording(path, recording.format, None, None)

    def read(self, first: int, end: int) -> NDArray[np.uint8]:
        place = self._recording.place
        if not isinstance(place, str):
            each = self._width // place.itemsize
            return bytes_of(place[first * each : end * each])
        samples = np.empty((end - first) * self._width, np.uint8)
        self._file.read(first, samples)
        return samples

    def push(self, analyser: _native.Analyser, first: int, end: int) -> None:
        if isinstance(self._recording.place, str):
            return analyser.push_range(self._file, first, end)
        # In blocks, so that Ctrl-C works, and a strided array is never copied whole.
        for start in range(first, end, 1 << 22):
            analyser.push(self.read(start, min(start + (1 << 22), end)))


def _type_name(dtype: np.dtype[Any]) -> str:
    """SigMF's name for a NumPy type."""
    order = "_be" if dtype.str.startswith(">") else "_le"
    if dtype.kind == "c":
        return f"cf{4 * dtype.itemsize}{order}"
    return f"r{dtype.kind}{8 * dtype.itemsize}{order}"


def _of_array(
    source: object, format: str | None, rate: float | None, centre: float | None
) -> Recording:
    array = on_host(source, "the source")
    if format is None:
        if isinstance(source, bytes | bytearray):
            raise TypeError('bytes need a format, such as "cu8"')
        if array.ndim != 1:
            raise ValueError(
                f"the samples must have one axis, not the shape {array.shape}; for pairs of I and "
                'Q, pass a format such as "cs16"'
            )
        if array.dtype.char in "?egG" or (array.dtype.kind in "iu" and array.itemsize == 8):
            array = array.astype(np.complex128 if array.dtype.kind == "c" else np.float64)
        format = _type_name(array.dtype)
    format, width = _native.sample_format(format)
    own = _type_name(array.dtype)
    if array.dtype != np.uint8 and not (own.startswith(format) or own[1:].startswith(format[1:])):
        raise TypeError(f"an array of {array.dtype} does not hold samples of {format}")
    if array.ndim > 1 and array.shape[1:] != (width // array.itemsize,):
        raise ValueError(f"each row must be one sample of {format}, but the shape is {array.shape}")
    if array.nbytes % width or width % array.itemsize:
        raise ValueError(f"the array's {array.nbytes} bytes are not whole samples of {format}")
    return Recording("array", array.reshape(-1), format, array.nbytes // width, rate, centre)


def _of_file(name: str, format: str | None, rate: float | None, centre: float | None) -> Recording:
    # A worker has a working folder of its own.
    path = name if name == "demo" else os.path.abspath(name)
    if os.path.exists(path) and not os.path.isfile(path):
        raise OSError(f"{name} is not a file; the grism program reads pipes")
    try:
        facts = _native.Recording(os.fsencode(path), format, rate, centre).facts()
    except OSError as error:
        raise OSError(str(error).replace("pass --format", "pass format=")) from None
    for warning in facts.pop("warnings"):
        warn(warning)
    return Recording(name, path, **facts)


def _in_natural_order(name: str) -> list[int | str]:
    return [int(part) if i % 2 else part for i, part in enumerate(re.split(r"(\d+)", name))]


def _of_folder(folder: str, *facts: Any) -> Iterator[Recording]:
    paths = [
        os.path.abspath(entry.path)
        for entry in os.scandir(folder)
        if entry.is_file()
        and not entry.name.startswith(".")
        and not entry.name.lower().endswith(_NOT_RECORDINGS)
    ]
    if not paths:
        raise OSError(f"{folder} holds no recordings")
    described = {
        path: _of_file(path, *facts) for path in paths if path.lower().endswith(".sigmf-meta")
    }
    datasets = {file for recording in described.values() for file in recording.files}
    for path in sorted(paths, key=_in_natural_order):
        if path in described:
            yield described[path]
        elif path not in datasets:
            yield _of_file(path, *facts)


def paths_in(source: object) -> list[str]:
    """Empty for an array."""
    items: Sequence[Any] = source if isinstance(source, list | tuple) else [source]
    if not all(isinstance(item, str | os.PathLike) for item in items):
        return []
    return [os.fsdecode(item) for item in items]


def find(
    source: Source, format: str | None, rate: float | None, centre: float | None
) -> list[Recording]:
    if not (paths := paths_in(source)):
        return [_of_array(source, format, rate, centre)]
    found: list[Recording] = []
    for path in paths:
        if os.path.isdir(path or "."):
            found += _of_folder(path, format, rate, centre)
        else:
            found.append(_of_file(path, format, rate, centre))
    return found
