"""Grism on a Dask cluster. Every result is lazy, and each worker uses a device of its own."""

import functools
import inspect
from collections.abc import Callable, Sequence
from typing import Any
from uuid import uuid4

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

try:
    import dask.array as da
except ImportError as error:
    raise ImportError('grism.dask needs Dask: install Grism as "grism[dask]"') from error
from dask.delayed import Delayed, delayed
from dask.utils import parse_bytes

from grism import _chunked_fft, _filters, _native, _recordings, _spectrum, _tally
from grism._arrays import count, on_host
from grism._filters import Edge, Method
from grism._transform import Integers, Norm, describe
from grism._workers import on_own_device

__all__ = ["convolve", "deconvolve", "fftn", "ifftn", "irfftn", "rfftn", "spectrum"]

_MERGED_AT_ONCE = 8


def spectrum(
    source: _recordings.Path | Sequence[_recordings.Path],
    *,
    part_size: int | str = "256 MiB",
    **options: Any,
) -> Delayed:
    """`grism.spectrum` of files that the client and the workers see under the same paths.

    Each task reads about `part_size` bytes. `compute()` gives the `grism.Spectrum`.
    """
    if not _recordings.paths_in(source):
        raise TypeError("source must be a path or a list of paths; grism.spectrum takes arrays")
    part_bytes = count("part_size", parse_bytes(part_size), least=1)
    arguments = inspect.signature(_spectrum.spectrum).bind(source, **options)
    arguments.apply_defaults()
    work = _spectrum.prepare(**arguments.arguments)
    tallies = [
        _task("analyse", functools.partial(on_own_device, _tally.analyse, part))
        for part in work.parts(part_bytes)
    ]
    while len(tallies) > 1:
        firsts = range(0, len(tallies), _MERGED_AT_ONCE)
        tallies = [_task("merge", _tally.merge, *tallies[i : i + _MERGED_AT_ONCE]) for i in firsts]
    finish = functools.partial(_spectrum.finish, work.settings, work.timeline)
    return _task("spectrum", finish, tallies[0])


def _task(name: str, function: Callable[..., Any], *inputs: Delayed) -> Delayed:
    """Never taken for an earlier one, because a file may have changed."""
    task: Delayed = delayed(function)(*inputs, dask_key_name=f"grism-{name}-{uuid4().hex}")
    return task


def _chunked(x: Any) -> Any:
    array = da.asarray(x)
    if np.isnan(array.shape).any():
        raise ValueError("the array's shape is unknown; call its compute_chunk_sizes() first")
    return array


def _transform(name: str, x: Any, s: Integers, axes: Integers, norm: Norm) -> Any:
    array = _chunked(x)
    how = describe(name, array.shape, array.dtype, s, axes, norm)
    return _chunked_fft.transform(array, how, norm)


def fftn(x: Any, s: Integers = None, axes: Integers = None, norm: Norm = None) -> Any:
    """`scipy.fft.fftn` of a Dask array with any chunks."""
    return _transform("fft", x, s, axes, norm)


def ifftn(x: Any, s: Integers = None, axes: Integers = None, norm: Norm = None) -> Any:
    """`scipy.fft.ifftn` of a Dask array with any chunks."""
    return _transform("ifft", x, s, axes, norm)


def rfftn(x: Any, s: Integers = None, axes: Integers = None, norm: Norm = None) -> Any:
    """`scipy.fft.rfftn` of a Dask array with any chunks."""
    return _transform("rfft", x, s, axes, norm)


def irfftn(x: Any, s: Integers = None, axes: Integers = None, norm: Norm = None) -> Any:
    """`scipy.fft.irfftn` of a Dask array with any chunks."""
    return _transform("irfft", x, s, axes, norm)


def _overlapped(
    function: Callable[..., Any],
    image: Any,
    kernel: Any,
    reach: Sequence[int],
    edge: str,
    dtype: DTypeLike | None,
    channel_axis: int | None,
    **options: Any,
) -> Any:
    """Filters each chunk with a rim of its neighbours. `reach` is for the kernel's axes."""
    x = _chunked(image)
    edge = _native.edge(str(edge))
    axes = list(range(x.ndim))
    if channel_axis is not None:
        del axes[channel_axis]
    if not 1 <= kernel.ndim <= min(len(axes), 3):
        raise ValueError(f"a kernel of {kernel.ndim} axes cannot meet an image of {len(axes)}")
    depths = dict.fromkeys(range(x.ndim), 0)
    for axis, depth in zip(axes[-kernel.ndim :], reach, strict=True):
        if x.shape[axis] < 2 * depth:
            x = x.rechunk({axis: -1})
        depths[axis] = depth if x.numblocks[axis] > 1 else 0
    result_type = _filters.sample_type(x.dtype, "the image") if dtype is None else np.dtype(dtype)
    options.update(edge=edge, dtype=result_type, channel_axis=channel_axis)
    return x.map_overlap(
        functools.partial(_filter_block, function, kernel, options),
        depth=depths,
        # At the image's own edge the filter does the right thing, so the chunk ends there too.
        boundary="periodic" if edge == "wrap" else "none",
        meta=np.empty((0,) * x.ndim, result_type),
        token=f"grism-{function.__name__}",
    )


def _filter_block(
    function: Callable[..., Any], kernel: Any, options: dict[str, Any], block: Any
) -> Any:
    return on_own_device(function, block, kernel, **options)


def convolve(
    image: Any,
    kernel: ArrayLike,
    *,
    edge: Edge = "reflect",
    dtype: DTypeLike | None = None,
    channel_axis: int | None = None,
    memory: int | None = None,
) -> Any:
    """`grism.convolve` of a Dask array."""
    weights = on_host(kernel, "the kernel")
    reach = [length // 2 for length in weights.shape]
    return _overlapped(
        _filters.convolve, image, weights, reach, edge, dtype, channel_axis, memory=memory
    )


def deconvolve(
    image: Any,
    psf: ArrayLike,
    *,
    method: Method = "richardson-lucy",
    iterations: int = 30,
    balance: float = 0.01,
    edge: Edge = "reflect",
    dtype: DTypeLike | None = None,
    channel_axis: int | None = None,
    memory: int | None = None,
    depth: int | Sequence[int] | None = None,
) -> Any:
    """`grism.deconvolve` of a Dask array.

    Chunks overlap by `depth` pixels along each axis of the PSF. The default makes seams faint; for
    Richardson-Lucy, `iterations` times the PSF's length leaves none at all.
    """
    weights = on_host(psf, "the PSF")
    if _native.method(str(method)) == "wiener":
        reach = [max(8 * length, 64) for length in weights.shape]
    else:
        rounds = min(count("iterations", iterations, least=1), 4)
        reach = [2 * rounds * (length // 2) for length in weights.shape]
    if depth is not None:
        reach = [count("depth", value) for value in np.broadcast_to(depth, weights.ndim)]
    how = {"method": method, "iterations": iterations, "balance": balance, "memory": memory}
    return _overlapped(_filters.deconvolve, image, weights, reach, edge, dtype, channel_axis, **how)
