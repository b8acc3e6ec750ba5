from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

_Bytes = NDArray[np.uint8]
_Values = Sequence[tuple[str, Any]]
_Stages = Sequence[tuple[Any, ...]]
_Side = tuple[Sequence[int], Sequence[int], _Stages]
_Pixels = tuple[_Bytes, Sequence[int], str, int]
_Options = tuple[str, str, int]

version: str

def devices() -> list[dict[str, Any]]: ...

class Device:
    @staticmethod
    def select(choice: str, /) -> Device: ...
    @staticmethod
    def wrap(context: int, device: int, /) -> Device: ...
    @property
    def index(self) -> int: ...

class Plan:
    def __init__(
        self,
        device: Device,
        family: str,
        type: int,
        shape: Sequence[int],
        axes: Sequence[int],
        inverse: bool,
        is_double: bool,
        orthonormal: bool,
        scale: float,
        in_place: bool,
        input: _Side,
        output: _Side,
        /,
    ) -> None: ...
    def run(self, input: _Bytes, output: _Bytes, values: _Values, /) -> None: ...
    def enqueue(
        self,
        queue: int,
        input: tuple[int, int],
        output: tuple[int, int],
        values: _Values,
        events: Sequence[int],
        /,
    ) -> int: ...
    def describe(self) -> str: ...
    @property
    def memory_share(self) -> float: ...

def parse_hertz(text: str, /) -> float | None: ...
def parse_seconds(text: str, /) -> float | None: ...
def sample_format(name: str, /) -> tuple[str, int]: ...
def largest_float(format: str, samples: _Bytes, /) -> float: ...
def suitable_levels(format: str, fft_size: int, largest: float, /) -> tuple[float, float]: ...
def hop(settings: object, /) -> int: ...
def noise_bandwidth_bins(settings: object, /) -> float: ...
def draw(
    settings: object, timeline: object, visits: Iterable[object], width: int, height: int, /
) -> bytes: ...

class Recording:
    def __init__(
        self, path: bytes, format: str | None, rate: float | None, centre: float | None, /
    ) -> None: ...
    def facts(self) -> dict[str, Any]: ...
    def read(self, first: int, into: _Bytes, /) -> None: ...

class Analyser:
    def __init__(self, device: Device, settings: object, /) -> None: ...
    def push(self, samples: _Bytes, /) -> None: ...
    def push_range(self, recording: Recording, first: int, end: int, /) -> None: ...
    def take(self) -> dict[str, Any]: ...

def edge(word: str, /) -> str: ...
def method(word: str, /) -> str: ...
def convolve(
    device: Device, image: _Pixels, kernel: _Pixels, options: _Options, /
) -> tuple[_Bytes, int]: ...
def deconvolve(
    device: Device,
    image: _Pixels,
    psf: _Pixels,
    options: _Options,
    method: str,
    iterations: int,
    balance: float,
    /,
) -> tuple[_Bytes, int]: ...
def register(device: Device, a: _Pixels, b: _Pixels, /) -> tuple[list[float], float]: ...

class Conversion:
    def __init__(
        self,
        source: str,
        target: str,
        width: int,
        height: int,
        planes: Sequence[tuple[int, int]],
        stride: int,
        bottom_up: bool,
        matrix: str,
        range: str,
        levels: tuple[float, float] | None,
        on_load: _Stages,
        on_store: _Stages,
        /,
    ) -> None: ...
    def run(self, device: Device, input: _Bytes, output: _Bytes, values: _Values, /) -> None: ...
    @property
    def element(self) -> tuple[str, int]: ...
    @property
    def frame_bytes(self) -> int: ...
    @property
    def least_bytes(self) -> int: ...
