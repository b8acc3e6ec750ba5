"""Compiles a transform for the layout of its arrays, and runs it where they lie."""

import sys
import threading
from collections import OrderedDict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grism import _devices, _native
from grism._arrays import Shape, bytes_of, on_device
from grism._stages import C_TYPES, Fields, buffer_of, native_values
from grism._transform import Transform, working_dtype

_CONJUGATE: Fields = ("conjugate", "value.y = -value.y;", (), "", False)


@dataclass(frozen=True)
class Job:
    transform: Transform
    result_dtype: np.dtype[Any]
    on_load: tuple[Fields, ...] = ()
    on_store: tuple[Fields, ...] = ()


@dataclass(frozen=True)
class Layout:
    """Strides count elements."""

    dtype: np.dtype[Any]
    input_strides: Shape
    output_strides: Shape
    in_place: bool = False


# The native device, or the addresses of PyOpenCL's context and device. A plan holds its context,
# so no other can get that address while the plan is cached.
Place = _native.Device | tuple[int, int]


def _widening(stored: np.dtype[Any], wanted: np.dtype[Any]) -> Fields:
    if stored == np.float16:
        number = "vload_half(offset, (global const half*)buffer)"
    elif stored in C_TYPES or stored.kind == "b":
        number = f"(real_t)((global const {C_TYPES.get(stored, 'uchar')}*)buffer)[offset]"
    else:
        raise TypeError(f"cannot transform a PyOpenCL array of {stored}")
    value = f"(real2_t)({number}, (real_t)0)" if wanted.kind == "c" else number
    return "widen", f"return {value};", (), "", True


def _compile(place: Place, job: Job, layout: Layout) -> _native.Plan:
    transform = job.transform
    load, store = list(job.on_load), list(job.on_store)
    if transform.name == "hfft":
        load.append(_CONJUGATE)
    if transform.name == "ihfft":
        store.insert(0, _CONJUGATE)
    if layout.dtype != transform.input_dtype:
        load.insert(0, _widening(layout.dtype, transform.input_dtype))
    if job.result_dtype != transform.output_dtype:
        store.append(("real part", "((global real_t*)buffer)[offset] = value.x;", (), "", True))

    # For a DCT or DST, the two parts of a complex number are one more batch axis.
    parts = (2,) if transform.family in ("dct", "dst") and layout.dtype.kind == "c" else ()

    def side(
        shape: Shape, strides: Shape, stages: list[Fields]
    ) -> tuple[Shape, Shape, list[Fields]]:
        return shape + parts, (*(2 * step for step in strides), 1) if parts else strides, stages

    return _native.Plan(
        _devices.wrap(*place) if isinstance(place, tuple) else place,
        transform.family,
        transform.type,
        transform.shape + parts,
        transform.axes,
        transform.inverse,
        transform.output_dtype.char in "dD",
        transform.orthonormal,
        transform.scale,
        layout.in_place,
        side(transform.input_shape, layout.input_strides, load),
        side(transform.output_shape, layout.output_strides, store),
    )


class PlanCache:
    """Forgets the plans that were used longest ago, by their number and by their work space."""

    def __init__(self, most_plans: int = 64, most_memory_share: float = 0.25) -> None:
        self._most_plans, self._most_memory_share = most_plans, most_memory_share
        self._plans: OrderedDict[tuple[Place, Job, Layout], _native.Plan] = OrderedDict()
        self._lock = threading.Lock()

    def __len__(self) -> int:
        return len(self._plans)

    def clear(self) -> None:
        with self._lock:
            self._plans.clear()

    def get(self, place: Place, job: Job, layout: Layout) -> _native.Plan:
        key = place, job, layout
        with self._lock:
            if (plan := self._plans.get(key)) is not None:
                self._plans.move_to_end(key)
                return plan
        plan = _compile(*key)
        with self._lock:
            self._plans[key] = plan
            while len(self._plans) > 1 and self._overflows():
                self._plans.popitem(last=False)
        return plan

    def _overflows(self) -> bool:
        share = sum(plan.memory_share for plan in self._plans.values())
        return len(self._plans) > self._most_plans or share > self._most_memory_share


def _packed(shape: Shape) -> Shape:
    strides = [1]
    for length in shape[:0:-1]:
        strides.insert(0, strides[0] * length)
    return tuple(strides)


def _element_strides(x: Any) -> Shape:
    size = x.dtype.itemsize
    if any(step % size for step in (*x.strides, getattr(x, "offset", 0))):
        raise ValueError(f"the array's offset and strides must be multiples of {size} bytes")
    return tuple(step // size for step in x.strides)


def _for_upload(job: Job, x: NDArray[Any]) -> tuple[NDArray[Any], Layout]:
    """Always row-major: as in SciPy, the layout must not change the rounding."""
    x = np.ascontiguousarray(
        x[tuple(map(slice, job.transform.input_shape))], working_dtype(x.dtype)
    )
    return x, Layout(x.dtype, _packed(x.shape), _packed(job.transform.output_shape))


def _device_layout(job: Job, x: Any, out: Any) -> tuple[Place, Layout]:
    if x.queue is None:
        raise ValueError("the PyOpenCL array has no queue; pass array.with_queue(queue)")
    in_place = out is not None and out.base_data == x.base_data
    transform = job.transform
    if in_place and (x.dtype, out.dtype) != (transform.input_dtype, transform.output_dtype):
        raise ValueError("an array whose type is converted cannot share its buffer with out")
    written = _packed(transform.output_shape) if out is None else _element_strides(out)
    place = x.context.int_ptr, x.queue.device.int_ptr
    return place, Layout(x.dtype, _element_strides(x), written, in_place)


def prepare(cache: PlanCache, job: Job, x: Any) -> _native.Plan:
    if on_device(x):
        place, layout = _device_layout(job, x, None)
        return cache.get(place, job, layout)
    return cache.get(_devices.current(), job, _for_upload(job, x)[1])


def _values(job: Job, arguments: Mapping[str, Any], context: Any) -> list[tuple[str, Any]]:
    return native_values(job.on_load + job.on_store, arguments, job.result_dtype, context)


def _run_on_host(cache: PlanCache, job: Job, x: Any, out: Any, arguments: Mapping[str, Any]) -> Any:
    device, shape = _devices.current(), job.transform.output_shape
    direct = out is not None and out.flags.c_contiguous and out.flags.writeable
    if 0 in job.transform.input_shape:
        result = np.zeros(shape, job.result_dtype)
    else:
        result = out if direct else np.empty(shape, job.result_dtype)
        x, layout = _for_upload(job, x)
        plan = cache.get(device, job, layout)
        plan.run(bytes_of(x), bytes_of(result), _values(job, arguments, None))
    if out is None or out is result:
        return result
    out[...] = result
    return out


def _run_on_device(
    cache: PlanCache, job: Job, x: Any, out: Any, arguments: Mapping[str, Any]
) -> Any:
    opencl = sys.modules["pyopencl"]
    place, layout = _device_layout(job, x, out)
    if out is None:
        shape = job.transform.output_shape
        out = opencl.array.empty(x.queue, shape, job.result_dtype, allocator=x.allocator)
    elif out.context != x.context:
        raise ValueError("out is a PyOpenCL array of another context")
    if 0 in job.transform.input_shape:
        return out.fill(0, queue=x.queue)
    arrays = [x, out, *filter(on_device, arguments.values())]
    done = cache.get(place, job, layout).enqueue(
        x.queue.int_ptr,
        (buffer_of(x), x.offset // x.dtype.itemsize),
        (buffer_of(out), out.offset // out.dtype.itemsize),
        _values(job, arguments, x.context),
        [event.int_ptr for array in arrays for event in array.events],
    )
    out.add_event(opencl.Event.from_int_ptr(done, retain=False))
    return out


def run(cache: PlanCache, job: Job, x: Any, out: Any, arguments: Mapping[str, Any]) -> Any:
    return (_run_on_device if on_device(x) else _run_on_host)(cache, job, x, out, arguments)
