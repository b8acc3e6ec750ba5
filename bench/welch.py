#!/usr/bin/env python3
"""Times the analyser beside scipy.signal.welch: 1024 points, no overlap, samples in host memory."""

import argparse
import json
import statistics
import subprocess
import timeit
from pathlib import Path

import numpy as np
from scipy import signal

SAMPLES = 1 << 22


def welch_rate() -> float:
    samples = np.random.default_rng(1).standard_normal(2 * SAMPLES, np.float32).view(np.complex64)

    def run() -> None:
        signal.welch(
            samples,
            window="blackmanharris",
            nperseg=1024,
            noverlap=0,
            detrend=False,
            return_onesided=False,
        )

    return SAMPLES / statistics.median(timeit.repeat(run, number=1, repeat=15))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="such as build/bin/grism")
    command = [parser.parse_args().program, "bench", "--json"]
    result = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    ours, theirs = result["analyser"]["from_host_samples_per_second"], welch_rate()
    print(f"Grism on {result['device']}, with traces, density and waterfall: {ours / 1e6:.0f} MS/s")
    print(f"SciPy's welch, the mean alone: {theirs / 1e6:.0f} MS/s ({ours / theirs:.2f}x)")


if __name__ == "__main__":
    main()
