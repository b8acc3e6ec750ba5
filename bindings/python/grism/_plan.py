from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from grism import _running
from grism._arrays import DeviceArray, Shape, on_device, on_host
from grism._stages import Stage, fields_of
from grism._transform import Integers, Name, Norm, describe


class Plan:
    """A transform that is compiled once, with your own stages, for arrays such as `like`.

    `transform` names a function of `grism.fft`, and `s`, `axes`, `norm` and `type` are those of its
    N-D form, except that only the last axis is transformed unless `axes` says otherwise. A real
    `dtype` keeps only the real part of a complex result, after the stages.
    Threads may share a plan.
    """

    def __init__(
        self,
        transform: Name,
        like: ArrayLike | DeviceArray,
        *,
        s: Integers = None,
        axes: Integers = -1,
        norm: Norm = None,
        type: int = 2,
        on_load: Sequence[Stage] = (),
        on_store: Sequence[Stage] = (),
        dtype: DTypeLike | None = None,
    ) -> None:
        x = like if on_device(like) else on_host(like, "like")
        self._input = x.shape, x.dtype
        described = describe(transform, x.shape, x.dtype, s, axes, norm, type)
        natural = described.output_dtype
        choices = [natural]
        if described.family in ("complex", "real"):
            choices.append(np.finfo(natural).dtype)
        result = natural if dtype is None else np.dtype(dtype)
        if result not in choices:
            names = " or ".join(sorted({choice.name for choice in choices}))
            raise TypeError(f"the {transform} of {x.dtype} can give {names}, but not {result}")
        self._job = _running.Job(
            described, result, tuple(map(fields_of, on_load)), tuple(map(fields_of, on_store))
        )
        self._variants = _running.PlanCache(most_plans=8, most_memory_share=1)
        self._passes = _running.prepare(self._variants, self._job, x).describe()

    @property
    def output_shape(self) -> Shape:
        return self._job.transform.output_shape

    @property
    def output_dtype(self) -> np.dtype[Any]:
        return self._job.result_dtype

    def describe(self) -> str:
        """The passes, for people to read."""
        return self._passes

    def __call__(self, x: ArrayLike | DeviceArray, /, out: Any = None, **arguments: Any) -> Any:
        """Transform `x` into `out`, which may be `x`, or into a new array of its kind.

        `arguments` are for the stages. On PyOpenCL arrays this enqueues and does not wait.
        """
        array = x if on_device(x) else on_host(x, "x")
        _require(array, "x", *self._input)
        if out is not None:
            if not (on_device(out) if on_device(x) else isinstance(out, np.ndarray)):
                raise TypeError("x and out must both be NumPy arrays, or both PyOpenCL arrays")
            _require(out, "out", self.output_shape, self.output_dtype)
        return _running.run(self._variants, self._job, array, out, arguments)


def _require(array: Any, role: str, shape: Shape, dtype: np.dtype[Any]) -> None:
    if array.shape != shape or array.dtype != dtype:
        raise ValueError(
            f"this plan's {role} is {shape} of {dtype}, but it got {array.shape} of {array.dtype}"
        )
