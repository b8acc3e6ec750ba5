"""One transform: how to set it up through clFFT's interface, and what NumPy says it gives."""

from dataclasses import dataclass, field

import library as clfft
import numpy as np
import pyopencl as cl


def upload(queue, array):
    flags = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR
    return cl.Buffer(queue.context, flags, hostbuf=np.ascontiguousarray(array))


def download(queue, buffer, dtype):
    array = np.empty(buffer.size // np.dtype(dtype).itemsize, dtype)
    cl.enqueue_copy(queue, array, buffer)
    return array


@dataclass
class Side:
    layout: int = clfft.INTERLEAVED
    # For each axis and then the batch; empty means packed.
    strides: tuple = ()
    offset: int = 0

    @property
    def real(self):
        return self.layout == clfft.REAL

    @property
    def planar(self):
        return self.layout in (clfft.PLANAR, clfft.HERMITIAN_PLANAR)


@dataclass
class Transform:
    """Arrays are indexed as clFFT counts: axis 0 first, and the batch last."""

    lengths: tuple
    input: Side = field(default_factory=Side)
    output: Side = field(default_factory=Side)
    batch: int = 1
    double: bool = False
    in_place: bool = False
    transposed: bool = False
    direction: int = clfft.FORWARD
    scale: float | None = None

    @property
    def forward(self):
        return self.input.real or (self.direction == clfft.FORWARD and not self.output.real)

    def shape(self, side):
        halved = side.layout in (clfft.HERMITIAN, clfft.HERMITIAN_PLANAR)
        first = self.lengths[0] // 2 + 1 if halved else self.lengths[0]
        return first, *self.lengths[1:], self.batch

    def strides(self, side):
        shape = list(self.shape(side))
        if side.real and self.in_place:
            shape[0] = shape[0] // 2 * 2 + 2
        return list(side.strides) or np.cumprod([1, *shape[:-1]]).tolist()

    def places(self, side):
        strides = self.strides(side)
        if self.transposed and side is self.output:
            strides[:2] = self.lengths[1], 1
        return side.offset + np.tensordot(strides, np.indices(self.shape(side)), 1)

    def dtype(self, side):
        return np.dtype(("fd" if side.real or side.planar else "FD")[self.double])

    def plan(self, library, queue):
        plan = clfft.Plan(library, queue.context, self.lengths)
        assert plan.status == 0
        self.configure(plan)
        return plan

    def configure(self, plan):
        *in_strides, in_distance = self.strides(self.input)
        *out_strides, out_distance = self.strides(self.output)
        direction = clfft.FORWARD if self.forward else clfft.BACKWARD
        assert not any(
            [
                plan.call("SetPlanPrecision", clfft.DOUBLE if self.double else clfft.SINGLE),
                plan.call("SetLayout", self.input.layout, self.output.layout),
                plan.call("SetResultLocation", 1 if self.in_place else clfft.OUT_OF_PLACE),
                plan.call("SetPlanTransposeResult", clfft.TRANSPOSED if self.transposed else 1),
                plan.set_list("SetPlanInStride", in_strides),
                plan.set_list("SetPlanOutStride", out_strides),
                plan.set_sizes("SetPlanDistance", in_distance, out_distance),
                plan.set_sizes("SetPlanBatchSize", self.batch),
                self.scale is not None and plan.set_scale(direction, self.scale),
                self.input.offset and plan.set_sizes("SetPlanOffsetIn", self.input.offset),
                self.output.offset and plan.set_sizes("SetPlanOffsetOut", self.output.offset),
            ]
        )

    def signal(self):
        """Random, with the symmetry that Hermitian input must have."""
        parts = np.random.default_rng(1).uniform(-1, 1, (2, *self.lengths, self.batch))
        if self.output.real:
            return np.fft.rfftn(parts[0], axes=self.axes())
        return parts[0] if self.input.real else parts[0] + 1j * parts[1]

    def axes(self):
        return tuple(reversed(range(len(self.lengths))))

    def expected(self, values):
        if self.forward:
            forward = np.fft.rfftn if self.input.real else np.fft.fftn
            return forward(values, axes=self.axes()) * (self.scale or 1)
        backward = np.fft.irfftn if self.output.real else np.fft.ifftn
        result = backward(values, self.lengths[::-1], self.axes())
        return result * (self.scale * np.prod(self.lengths) if self.scale else 1)

    def planes(self, side, values=None):
        """Host arrays of NaN, roomy enough for either side, with `values` in their places."""
        size = 2 * max(self.places(self.input).max(), self.places(self.output).max()) + 8
        planes = np.full((1 + side.planar, size), np.nan, self.dtype(side))
        if values is not None:
            planes[:, self.places(side)] = [values.real, values.imag] if side.planar else values
        return planes

    def run(self, plan, queue, values, **options):
        """Also checks that nothing but the output's own elements changed."""
        before = self.planes(self.input, values)
        inputs = [upload(queue, plane) for plane in before]
        outputs = [] if self.in_place else [upload(queue, p) for p in self.planes(self.output)]
        assert plan.enqueue(queue, self.direction, inputs, outputs, **options) == 0
        after = np.array([download(queue, b, self.dtype(self.output)) for b in outputs or inputs])
        result = after[:, self.places(self.output)]
        if not self.in_place:
            kept = np.array([download(queue, buffer, before.dtype) for buffer in inputs])
            assert kept.tobytes() == before.tobytes()
            assert np.count_nonzero(~np.isnan(after)) == result.size
        return result[0] + 1j * result[1] if self.output.planar else result[0]

    def assert_close(self, actual, expected):
        error = np.linalg.norm(actual - expected) / np.linalg.norm(expected)
        assert error < (3e-15 if self.double else 1e-6), self

    def check(self, plan, queue, **options):
        values = self.signal()
        self.assert_close(self.run(plan, queue, values, **options), self.expected(values))
