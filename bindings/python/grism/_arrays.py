"""NumPy and PyOpenCL arrays, as the native module takes them."""

import operator
import sys
from typing import Any, Protocol, SupportsIndex, TypeGuard

import numpy as np
from numpy.typing import NDArray

Shape = tuple[int, ...]


class DeviceArray(Protocol):
    """What Grism uses of `pyopencl.array.Array`, which it does not depend on."""

    @property
    def shape(self) -> Any: ...
    @property
    def strides(self) -> Any: ...
    @property
    def dtype(self) -> Any: ...
    @property
    def queue(self) -> Any: ...
    @property
    def base_data(self) -> Any: ...
    @property
    def offset(self) -> Any: ...
    @property
    def events(self) -> Any: ...


def on_device(x: object) -> TypeGuard[Any]:
    module = sys.modules.get("pyopencl.array")
    return module is not None and isinstance(x, module.Array)


def on_host(x: object, role: str) -> NDArray[Any]:
    """As a NumPy array of numbers."""
    if on_device(x):
        raise TypeError(f"{role} is a PyOpenCL array, which only transforms take; pass its .get()")
    array = np.asarray(memoryview(x) if isinstance(x, bytes) else x)
    if array.dtype.kind not in "biufc":
        raise TypeError(f"{role} must hold numbers, not {array.dtype}")
    return array


def bytes_of(array: NDArray[Any]) -> NDArray[np.uint8]:
    """In row-major order, and without a copy if they lie so."""
    return np.ascontiguousarray(array).reshape(-1).view(np.uint8)


def count(role: str, value: SupportsIndex, least: int = 0) -> int:
    try:
        number = operator.index(value)
    except TypeError:
        raise TypeError(f"{role} must be a whole number, not {value!r}") from None
    if not least <= number < 1 << 63:
        raise ValueError(f"{role} must be {least} or more, and fit 63 bits, but it is {number}")
    return number
