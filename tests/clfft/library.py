"""Calls any libclFFT.so.2 through its C interface."""

import ctypes
import os
from ctypes import byref, c_float, c_int, c_size_t, c_uint, c_void_p
from pathlib import Path
from sysconfig import get_config_var

FOLDER = Path(os.environ.get("GRISM_CLFFT_DIR", Path(__file__).parents[2] / "build/lib/grism"))
LONG = bool(os.environ.get("GRISM_LONG_TESTS"))

INTERLEAVED, PLANAR, HERMITIAN, HERMITIAN_PLANAR, REAL = 1, 2, 3, 4, 5
SINGLE, DOUBLE = 1, 2
FORWARD, BACKWARD = -1, 1
IN_PLACE, OUT_OF_PLACE = 1, 2
TRANSPOSED = 2
PRE, POST = 0, 1
NOT_IMPLEMENTED, TRANSPOSED_NOT_IMPLEMENTED, INVALID_PLAN = 4097, 4098, 4102


def sizes(values):
    return (c_size_t * len(values))(*values)


def handles(objects):
    """An array of the OpenCL handles of PyOpenCL objects; NULL if there are none."""
    return (c_void_p * len(objects))(*(one.int_ptr for one in objects)) if objects else None


class Plan:
    """Every method returns clFFT's status; getters return it before their values."""

    def __init__(self, library, context=None, lengths=None):
        self.library = library
        self.handle = c_size_t()
        if lengths is not None:
            self.status = library.clfftCreateDefaultPlan(
                byref(self.handle), c_void_p(context.int_ptr), len(lengths), sizes(lengths)
            )

    def call(self, name, *arguments):
        return getattr(self.library, "clfft" + name)(self.handle, *arguments)

    def get(self, name, *types, given=()):
        values = [kind() for kind in types]
        return self.call(name, *given, *map(byref, values)), *(value.value for value in values)

    def get_list(self, name, count):
        values = sizes([0] * 4)
        return self.call(name, count, values), *values

    def set_list(self, name, values):
        return self.call(name, len(values), sizes(values))

    def set_sizes(self, name, *values):
        return self.call(name, *map(c_size_t, values))

    def set_scale(self, direction, scale):
        return self.call("SetPlanScale", direction, c_float(scale))

    def set_callback(self, name, source, kind, data=None, local_bytes=0):
        # Debian's library keeps the pointers, so the strings must live as long as the plan.
        texts = self.__dict__[f"callback {kind}"] = name.encode(), source.encode()
        buffers = [data] if data else []
        return self.call(
            "SetPlanCallback", *texts, local_bytes, kind, handles(buffers), len(buffers)
        )

    def state(self):
        """What every getter says."""
        state = {
            "precision": self.get("GetPlanPrecision", c_int),
            "batch": self.get("GetPlanBatchSize", c_size_t),
            "dimension": self.get("GetPlanDim", c_int, c_uint),
            "distances": self.get("GetPlanDistance", c_size_t, c_size_t),
            "layouts": self.get("GetLayout", c_int, c_int),
            "placement": self.get("GetResultLocation", c_int),
            "transposition": self.get("GetPlanTransposeResult", c_int),
            "context": self.get("GetPlanContext", c_void_p),
            "local memory": self.get("LocalMemSize", ctypes.c_uint64),
        }
        for direction in range(-1, 3):
            state["scale", direction] = self.get("GetPlanScale", c_float, given=[direction])
        for name in ("GetPlanLength", "GetPlanInStride", "GetPlanOutStride"):
            for count in range(5):
                state[name, count] = self.get_list(name, count)
        return state

    def scratch_bytes(self):
        return self.get("GetTmpBufSize", c_size_t)

    def bake(self, queue):
        return self.call("BakePlan", 1, handles([queue]), None, None)

    def enqueue(self, queue, direction, inputs, outputs=(), *, scratch=None, wait=(), done=None):
        return self.call(
            "EnqueueTransform",
            *(direction, 1, handles([queue]), len(wait), handles(wait), done),
            *(handles(inputs), handles(outputs), c_void_p(scratch and scratch.int_ptr)),
        )

    def copy(self, context):
        other = Plan(self.library)
        other.status = self.library.clfftCopyPlan(
            byref(other.handle), c_void_p(context.int_ptr), self.handle
        )
        return other

    def destroy(self):
        return self.library.clfftDestroyPlan(byref(self.handle))


def ours():
    return ctypes.CDLL(str(FOLDER / "libclFFT.so.2"))


def debians():
    return ctypes.CDLL(str(Path("/usr/lib", get_config_var("MULTIARCH"), "libclFFT.so.2.12.2")))
