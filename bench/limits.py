#!/usr/bin/env python3
"""Measures how time and memory grow with ten times the job, and what a refusal costs.

Usage: limits.py [GRISM_PROGRAM]. Prints the tables of docs/limits.md.
"""

import os
import random
import struct
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

MIB = 1 << 20
NOISE = random.Random(1).randbytes(MIB)


@dataclass
class Cost:
    seconds: float
    mebibytes: float
    status: int


def measure(program: Path, command: str) -> Cost:
    """Processor time, which other work on the machine hardly changes, and peak resident memory."""
    quiet = subprocess.DEVNULL
    process = subprocess.Popen([program, *command.split()], stdout=quiet, stderr=quiet)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, process.returncode)


def save(name: str, *parts: Iterable[bytes]) -> str:
    """Piece by piece, because a child's peak memory starts at its parent's."""
    with open(name, "wb") as file:
        for pieces in parts:
            file.writelines(pieces)
    return name


def noise(size: int) -> Iterable[bytes]:
    return (NOISE[: size - start] for start in range(0, size, MIB))


def hollow(name: str, size: int) -> str:
    with open(name, "wb") as file:
        file.truncate(size)
    return name


def npy(name: str, rows: int, columns: int, stored: int | None = None) -> str:
    fields = f"{{'descr': '|u1', 'fortran_order': False, 'shape': ({rows}, {columns})}}"
    header = b"\x93NUMPY\x01\x00\x76\x00" + f"{fields:<117}\n".encode()
    return save(name, [header], noise(rows * columns if stored is None else stored))


def recording(times: int) -> str:
    return save("a.cu8", noise(times * 16 * MIB)) + " -s 1M"


def annotated(times: int) -> str:
    save("a.sigmf-data", noise(MIB))
    one = b'{"core:sample_start": %d, "core:sample_count": 9, "core:label": "burst"},'
    start = b'{"global": {"core:datatype": "cu8", "core:sample_rate": 1e6}, "annotations": ['
    return save("a.sigmf-meta", [start], (one % i for i in range(times * 20_000)), [b"{}]}"])


def chunked(times: int) -> str:
    start = b"RIFF\xff\xff\xff\xffWAVEfmt " + struct.pack("<IHHIIHH", 16, 1, 2, 48000, 0, 4, 16)
    chunk = b"data" + struct.pack("<I", 64) + NOISE[:64]
    return save("a.wav", [start], (chunk for _ in range(times * 20_000)))


def mask(times: int) -> str:
    return save("mask.csv", (b"%d,0\n" % hertz for hertz in range(times * 20_000)))


def frames(times: int) -> str:
    return save("a.raw", noise(times * 10 * 1920 * 1080 * 2))


def image(times: int) -> str:
    return npy("a.npy", times * 1000, 2000)


def matrix(times: int) -> str:
    row = ",".join(map(str, NOISE[:500])).encode() + b"\n"
    return save("a.csv", (row for _ in range(times * 500)))


JOBS: dict[str, Callable[[int], str]] = {
    "`spectrum`, 8 million samples, with a picture": lambda n: f"spectrum {recording(n)} -o a.png",
    "`spectrum`, 20,000 annotations": lambda n: f"spectrum {annotated(n)} -o a.png",
    "`spectrum`, a WAV of 20,000 chunks": lambda n: f"spectrum {chunked(n)}",
    "`watch`, 8 million samples": lambda n: f"watch {recording(n)} --level 0",
    "`watch`, a mask of 20,000 points": lambda n: f"watch {recording(1)} --mask {mask(n)}",
    "`convert`, 10 frames of 1920x1080": lambda n: (
        f"convert {frames(n)} /dev/null --from uyvy422 --size 1920x1080"
    ),
    "`convolve`, 2 megapixels": lambda n: f"convolve {image(n)} disk:15 -o b.npy",
    "`convolve`, a CSV of 500 rows": lambda n: f"convolve {matrix(n)} disk:1 -o b.csv",
    "`deconvolve`, 2 megapixels": lambda n: (
        f"deconvolve {image(n)} gaussian:3 --iterations 3 -o b.npy"
    ),
    "`register`, 2 megapixels": lambda n: f"register {image(n)} a.npy",
}

REFUSALS: dict[str, Callable[[], str]] = {
    "An FFT size of 2^40": lambda: f"spectrum demo --fft-size {1 << 40}",
    "A picture of 100000x100000": lambda: "spectrum demo -o a.png --size 100000x100000",
    "10 GiB of SigMF metadata": lambda: f"spectrum {hollow('big.sigmf-meta', 10 << 30)}",
    "A mask of 10 GiB": lambda: f"watch demo --mask {hollow('mask.csv', 10 << 30)}",
    "A day of `--pre`": lambda: "watch demo --level 0 --out events --pre 24h",
    "A header that claims 10^12 pixels": lambda: (
        f"convolve {npy('a.npy', 10**6, 10**6, 100)} disk:1 -o b.npy"
    ),
    "`gaussian:1e6`": lambda: f"convolve {npy('a.npy', 9, 9)} gaussian:1e6 -o b.npy",
    "A frame of 10^7 x 10^7": lambda: (
        "convert /dev/zero b.raw --from gray --size 10000000x10000000"
    ),
    "A frame of 10^6 x 10^6": lambda: "convert /dev/zero b.raw --from gray --size 1000000x1000000",
    "A transform of 2^45 + 59 points": lambda: f"tune {(1 << 45) + 59}",
    "A kernel file of 10 GiB": lambda: f"doctor {hollow('a.cl', 10 << 30)}",
}


def main() -> None:
    program = Path(sys.argv[1] if sys.argv[1:] else "build/bin/grism").resolve()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        print("| Refused request | Seconds | MiB |\n|---|--:|--:|")
        for name, refused in REFUSALS.items():
            cost = measure(program, refused())
            remark = "" if cost.status in (1, 2) else f" (status {cost.status})"
            print(f"| {name}{remark} | {cost.seconds:.2f} | {cost.mebibytes:.0f} |", flush=True)

        print("\n| Job | Seconds | At ten times | MiB | At ten times |\n|---|--:|--:|--:|--:|")
        for name, job in JOBS.items():
            costs = []
            for times in (1, 10):
                command = job(times)
                measure(program, command)  # Compiles the kernels.
                costs.append(measure(program, command))
            usual, large = costs
            remark = " (failed)" if usual.status or large.status else ""
            print(
                f"| {name}{remark} | {usual.seconds:.2f} | {large.seconds:.2f} "
                f"| {usual.mebibytes:.0f} | {large.mebibytes:.0f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
