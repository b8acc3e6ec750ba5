"""Samples a second with the window open: gr-fosphor beside Grism, at 1024 points and no overlap.

Both sinks get the same cf32 samples from the same flowgraph, in turn.
It needs a display, GNU Radio and gr-fosphor.
"""

import argparse
import contextlib
import multiprocessing
import os
import shutil
import statistics
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np

sys.path.append(str(Path(__file__).resolve().parents[2] / "bindings/gnuradio"))


def processor_seconds() -> float:
    """Of this process and its running children. Other work on the machine hardly changes them."""
    total = 0
    for path in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError):
            fields = path.read_text().rpartition(")")[2].split()
            if str(os.getpid()) in (path.parent.name, fields[1]):
                total += int(fields[11]) + int(fields[12])
    return total / os.sysconf("SC_CLK_TCK")


def measure(name: str, seconds: float, results: Any) -> None:
    from gnuradio import blocks, fosphor, gr, grism

    options = "--fft-size 1024 --overlap 0 --size 1024x1024 --levels -100:0"
    sink = fosphor.glfw_sink_c() if name == "gr-fosphor" else grism.glfw_sink_c(options)
    sink.set_frequency_range(100e6, 100e6)
    count = 1 << 20
    samples = np.random.default_rng(1).normal(0, 0.01, 2 * count).view(complex)
    samples += 0.1 * np.exp(0.3j * np.arange(count))
    source = blocks.vector_source_c(samples.astype(np.complex64), True)
    graph = gr.top_block()
    graph.connect(source, sink)
    graph.start()
    # Past the compiling of kernels and the filling of queues.
    while source.nitems_written(0) < 16 * count:
        time.sleep(0.1)

    def counters() -> list[float]:
        return [processor_seconds(), time.perf_counter(), source.nitems_written(0) / 1e6]

    before = counters()
    time.sleep(seconds)
    busy, passed, millions = np.subtract(counters(), before)
    results.put((millions / passed, millions / busy))
    graph.stop()
    graph.wait()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", default="grism")
    parser.add_argument("--seconds", type=float, default=10)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    rates: dict[str, list[tuple[float, float]]] = {"gr-fosphor": [], "Grism": []}
    with tempfile.TemporaryDirectory() as no_settings:
        os.environ["XDG_CONFIG_HOME"] = no_settings
        os.environ["GRISM_PROGRAM"] = shutil.which(options.program) or options.program
        for name in [*rates] * options.rounds:
            results: Any = multiprocessing.Queue()
            run = multiprocessing.Process(target=measure, args=(name, options.seconds, results))
            run.start()
            rates[name].append(results.get(timeout=options.seconds + 300))
            run.join()
    for index, unit in enumerate(["a second", "a second of processor time"]):
        print(f"Millions of samples {unit}:")
        medians = []
        for name, found in rates.items():
            each = [pair[index] for pair in found]
            medians.append(statistics.median(each))
            print(f"  {name:<12}{medians[-1]:6.1f}, the median of {np.round(each, 1)}")
        print(f"  {'Ratio':<12}{medians[1] / medians[0]:6.1f}")


if __name__ == "__main__":
    main()
