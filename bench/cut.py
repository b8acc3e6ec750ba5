#!/usr/bin/env python3
"""Times the down-converter of `grism cut` beside CuPy, with cs16 on the card."""

import argparse
import statistics
import subprocess
import timeit
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cupy
from cupyx.scipy.signal import upfirdn
from scipy import signal

FACTORS = 16, 256
POWER_OF_SAMPLES = 26


def median_seconds(run: Callable[[], object], repeat: int) -> float:
    run()
    return statistics.median(timeit.repeat(run, number=1, repeat=repeat))


def cupy_rate(factor: int, taps_a_result: int) -> float:
    """Unpacking and mixing are one kernel, which is the best that CuPy's users could write."""
    samples = 1 << POWER_OF_SAMPLES
    pairs = cupy.random.randint(0, 1 << 31, samples, cupy.int32)
    taps = cupy.asarray(signal.firwin(taps_a_result * factor + 1, 0.9 / factor), cupy.float32)
    mix: Any = cupy.ElementwiseKernel(
        "int32 pair",
        "complex64 mixed",
        "float s, c; sincospif((int)(i * 530000000u) * 0x1p-31f, &s, &c);"
        "mixed = complex<float>((short)pair, pair >> 16) * complex<float>(c, -s);",
    )

    def run() -> None:
        upfirdn(taps, mix(pairs), down=factor)
        cupy.cuda.Device().synchronize()

    return samples / median_seconds(run, 7)


def on_the_card(programs: Path) -> None:
    command = [programs / "grism_down_converter_timer", POWER_OF_SAMPLES, *FACTORS]
    rates = subprocess.run(list(map(str, command)), check=True, stdout=subprocess.PIPE).stdout
    for factor, ours in zip(FACTORS, map(float, rates.split()), strict=True):
        print(f"1 in {factor}: Grism {ours / 1e9:.1f} GS/s")
        # The first is `resample_poly`'s filter, and the second is as sharp and deep as Grism's.
        for taps in 20, 71:
            theirs = cupy_rate(factor, taps)
            print(f"  CuPy, {taps} taps a result: {theirs / 1e9:.2f} GS/s ({ours / theirs:.1f}x)")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", type=Path, help="such as build/bin")
    on_the_card(parser.parse_args().programs)


if __name__ == "__main__":
    main()
