"""Convolution, deconvolution and registration of images and stacks."""

from collections.abc import Callable
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from grism import _devices, _native
from grism._arrays import Shape, bytes_of, count, on_host
from grism._errors import warn

Edge = Literal["reflect", "zero", "nearest", "wrap"]
Method = Literal["richardson-lucy", "wiener"]
_Pixels = tuple[NDArray[np.uint8], Shape, str, int]
_MOST_AXES = 3


class Registration(NamedTuple):
    shift: tuple[float, ...]
    correlation: float


def sample_type(dtype: np.dtype[Any], role: str) -> np.dtype[Any]:
    """The nearest type that filters read and write."""
    if dtype.kind not in "biuf":
        raise TypeError(f"{role} must be real, not {dtype}")
    return np.dtype({"?": "f", "e": "f", "g": "d"}.get(dtype.char, dtype.char))


def _channels_last(given: ArrayLike, role: str, channel_axis: int | None) -> NDArray[Any]:
    array = on_host(given, role)
    array = array.astype(sample_type(array.dtype, role), copy=False)
    array = array[..., None] if channel_axis is None else np.moveaxis(array, channel_axis, -1)
    if array.ndim == 1 or array.size == 0:
        raise ValueError(f"{role} has no pixels: its shape is {np.shape(given)}")
    return array


def _pixels(array: NDArray[Any]) -> _Pixels:
    return bytes_of(array), array.shape[:-1], array.dtype.name, array.shape[-1]


def _filter(
    native: Callable[..., tuple[NDArray[np.uint8], int]],
    image: ArrayLike,
    kernel: NDArray[Any],
    edge: Edge,
    dtype: DTypeLike | None,
    channel_axis: int | None,
    memory: int | None,
    *method: object,
) -> NDArray[Any]:
    pixels = _channels_last(image, "the image", channel_axis)
    result_type = pixels.dtype if dtype is None else np.dtype(dtype)
    options = str(edge), result_type.name, 0 if memory is None else count("memory", memory, 1)
    stacks = pixels.reshape(-1, *pixels.shape[-1 - _MOST_AXES :])
    results, clipped = zip(
        *(
            native(_devices.current(), _pixels(s), _pixels(kernel), options, *method)
            for s in stacks
        ),
        strict=True,
    )
    if sum(clipped):
        warn(
            f"{sum(clipped)} samples were clipped to the range of {result_type}; pass a wider dtype"
        )
    flat = results[0] if len(results) == 1 else np.concatenate(results)
    result = flat.view(result_type.name).reshape(pixels.shape)
    return result[..., 0] if channel_axis is None else np.moveaxis(result, -1, channel_axis)


def convolve(
    image: ArrayLike,
    kernel: ArrayLike,
    *,
    edge: Edge = "reflect",
    dtype: DTypeLike | None = None,
    channel_axis: int | None = None,
    memory: int | None = None,
) -> NDArray[Any]:
    """Convolve, centred as by `scipy.signal.fftconvolve(mode="same")`.

    The kernel has up to three axes, and meets the image's last ones, apart from `channel_axis`. The
    result has the image's type unless `dtype` names another. An image that needs more than `memory`
    bytes on the device, by default half of it, is cut into tiles.
    """
    weights = _channels_last(kernel, "the kernel", None)
    return _filter(_native.convolve, image, weights, edge, dtype, channel_axis, memory)


def deconvolve(
    image: ArrayLike,
    psf: ArrayLike,
    *,
    method: Method = "richardson-lucy",
    iterations: int = 30,
    balance: float = 0.01,
    edge: Edge = "reflect",
    dtype: DTypeLike | None = None,
    channel_axis: int | None = None,
    memory: int | None = None,
) -> NDArray[Any]:
    """Undo `convolve` with `psf` scaled to a sum of 1.

    `iterations` is for Richardson-Lucy, which takes negative values for 0. `balance` is for Wiener:
    more is smoother.
    """
    how = str(method), count("iterations", iterations), float(balance)
    weights = _channels_last(psf, "the PSF", None)
    return _filter(_native.deconvolve, image, weights, edge, dtype, channel_axis, memory, *how)


def register(a: ArrayLike, b: ArrayLike, *, channel_axis: int | None = None) -> Registration:
    """By how many pixels `b` is displaced from `a`: b(x) = a(x - shift).

    `correlation` is 1 for pictures that then match, and near 0 for unrelated ones.
    """
    first, second = _channels_last(a, "a", channel_axis), _channels_last(b, "b", channel_axis)
    shift, correlation = _native.register(_devices.current(), _pixels(first), _pixels(second))
    return Registration(tuple(shift), correlation)
