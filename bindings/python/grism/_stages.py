"""Users' OpenCL C inside a transform, and the values that a run gives it."""

import numbers
import operator
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from grism._arrays import bytes_of, on_device, on_host

C_TYPES: dict[np.dtype[Any], str] = {
    np.dtype(code): name
    for code, name in {
        "i1": "char",
        "u1": "uchar",
        "i2": "short",
        "u2": "ushort",
        "i4": "int",
        "u4": "uint",
        "i8": "long",
        "u8": "ulong",
        "f4": "float",
        "f8": "double",
        "c8": "float2",
        "c16": "double2",
    }.items()
}
_DTYPES = {name: dtype for dtype, name in C_TYPES.items()}

# A stage as the native module takes it: the last field says that it reads or writes the buffer.
Fields = tuple[str, str, tuple[tuple[str, str], ...], str, bool]


@dataclass(frozen=True)
class Stage:
    """OpenCL C that runs on each element as a transform loads or stores it.

    `code` is a function body that changes `value`; it also sees `index[axis]` and the parameters.
    `parameters` maps each name to a type: "float" for a number, "float*" for an array.
    """

    code: str
    parameters: Mapping[str, str] = field(default_factory=dict)
    definitions: str = ""
    name: str = "stage"


def fields_of(stage: Stage) -> Fields:
    if not isinstance(stage, Stage):
        raise TypeError(f"a stage must be a grism.Stage, not {type(stage).__name__}")
    parameters = tuple(
        (name, kind.strip().replace(" *", "*")) for name, kind in stage.parameters.items()
    )
    return stage.name, stage.code, parameters, stage.definitions, False


def native_values(
    stages: Iterable[Fields], arguments: Mapping[str, Any], precision: np.dtype[Any], context: Any
) -> list[tuple[str, Any]]:
    """`context` is the PyOpenCL context of the run, or None for a run on NumPy arrays."""
    declared = dict(pair for stage in stages for pair in stage[2])
    real = "double" if precision.char in "dD" else "float"
    values = []
    for name, value in arguments.items():
        if name not in declared:
            raise TypeError(f'no stage takes the argument "{name}"')
        kind = declared[name].replace("real_t", real).replace("real2_t", real + "2")
        values.append((name, _native_value(name, value, kind, context)))
    return values


def _native_value(name: str, value: Any, declared: str, context: Any) -> Any:
    if not declared.endswith("*"):
        if isinstance(value, numbers.Integral):
            return operator.index(value)
        if isinstance(value, numbers.Real):
            return float(value)
        raise TypeError(f'the argument "{name}" must be a real number, as its type is {declared}')
    dtype = _DTYPES.get(declared[:-1])
    if not on_device(value):
        array = on_host(value, f'the argument "{name}"')
        if array.ndim == 0:
            raise TypeError(f'the argument "{name}" must be an array, as its type is {declared}')
        if dtype is not None and not np.can_cast(array.dtype, dtype, "same_kind"):
            raise TypeError(
                f'the argument "{name}" holds {array.dtype}, but its type is {declared}'
            )
        return bytes_of(np.asarray(array, dtype))
    if value.context != context:
        raise ValueError(f'the argument "{name}" is a PyOpenCL array of another context')
    if dtype is not None and value.dtype != dtype:
        raise TypeError(f'the argument "{name}" holds {value.dtype}, but its type is {declared}')
    if value.offset or not value.flags.c_contiguous:
        raise ValueError(f'the argument "{name}" must be contiguous and start its buffer')
    return (buffer_of(value),)


def buffer_of(array: Any) -> int:
    try:
        return int(array.base_data.int_ptr)
    except AttributeError:
        raise TypeError(
            "a PyOpenCL array must lie in a buffer, not in shared memory (SVM)"
        ) from None
