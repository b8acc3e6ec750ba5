"""Times a reused grism.Plan on PyOpenCL arrays beside the same plan in C++ (`grism bench`).

Usage: python_plans.py PROGRAM [CASE...]

Both sides take the median of five rounds of ten launches. They alternate, and the best of three
turns counts.
"""

import json
import math
import os
import statistics
import subprocess
import sys
import time
from typing import Any

import grism
import numpy as np
import pyopencl as cl
import pyopencl.array as cla

CASES = [
    "c2c f32 1024",
    "c2c f32 1048576",
    "r2c f32 4096",
    "c2c f32 4096x4096",
    "r2c f32 1920x1080",
    "c2c f32 256x256x256",
    "c2c f64 4096",
]


def prepare(queue: Any, case: str, batch: int) -> tuple[grism.Plan, Any, Any]:
    kind, precision, lengths = case.split()
    shape = (batch, *map(int, reversed(lengths.split("x"))))
    real = np.dtype(np.float32 if precision == "f32" else np.float64)
    dtype = real if kind == "r2c" else np.result_type(real, np.complex64)
    noise = np.random.default_rng(0).uniform(-1, 1, 1 << 20).astype(real).view(dtype)
    x = cla.to_device(queue, np.resize(noise, shape))
    plan = grism.Plan("rfft" if kind == "r2c" else "fft", x, axes=range(1, len(shape)))
    out, last = plan(x), x[-1].get()
    # At bin 0, which costs the host only a sum.
    if (
        abs(out[-1].get().flat[0] - last.sum(dtype=complex))
        > 1e-4 * last.size**0.5 + 1e-6 * last.size
    ):
        sys.exit(f"{case}: the result is wrong")
    return plan, x, out


def launch_seconds(plan: grism.Plan, x: Any, out: Any) -> tuple[float, float]:
    """Until the device is done, and until the call returns."""
    rounds, calls = [], []
    for _ in range(5):
        out.finish()
        start = time.perf_counter()
        for _ in range(10):
            plan(x, out)
        calls.append(time.perf_counter() - start)
        x.queue.finish()
        rounds.append(time.perf_counter() - start)
    return statistics.median(rounds) / 10, statistics.median(calls) / 10


def main(program: str, cases: list[str]) -> None:
    devices = [device for platform in cl.get_platforms() for device in platform.get_devices()]
    chosen = grism.get_device()
    queue = cl.CommandQueue(cl.Context([next(d for d in devices if d.name.strip() == chosen.name)]))
    command = [program, "bench", "--json", "--device", str(chosen.index), *cases]
    prepared, native, own = (
        {},
        dict.fromkeys(cases, math.inf),
        dict.fromkeys(cases, (math.inf, 0.0)),
    )
    for turn in range(3):
        report = json.loads(subprocess.check_output(command, env=os.environ))
        if report["device"] != chosen.name:
            sys.exit(f"C++ ran on {report['device']}, but Python on {chosen.name}")
        print(f"{report['device']}, after turn {turn + 1}")
        print(f"{'Transform':<24}{'C++ ms':>10}{'Python ms':>11}{'slower':>9}{'call µs':>9}")
        for case, row in zip(cases, report["transforms"], strict=True):
            if case not in prepared:
                prepared[case] = prepare(queue, case, row["batch"])
            native[case] = min(native[case], row["seconds"])
            seconds, call = own[case] = min(own[case], launch_seconds(*prepared[case]))
            print(
                f"{case:<24}{native[case] * 1e3:>10.4f}{seconds * 1e3:>11.4f}"
                f"{seconds / native[case] - 1:>+9.1%}{call * 1e6:>9.0f}",
                flush=True,
            )


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main(sys.argv[1], sys.argv[2:] or CASES)
