#!/usr/bin/env python3
"""Times whole commands on a cached cs16 recording, beside the limits of the machine.

The limit is the slower of a pinned upload and a read of the file by eight threads. Linux counts
the bytes that a process reads, which splits a command's time in three: before its first sample is
read, until its last, and from there to its exit. `view` is timed only where there is a display,
and by its own count.
"""

import argparse
import json
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np

SAMPLE_BYTES, READERS, READ_BYTES = 4, 8, 2 << 20
BLOCK_SAMPLES, BURST_START, BURST_SAMPLES = 1 << 24, 5_000_000, 1279
RATE = "-s 100M"
WATCH = "--mask mask.csv --out events --pre 10us --post 10us --hold-off 10us"


def write_recording(blocks: int) -> None:
    """Noise, and in each block a burst just long enough to read its level at 1024 points."""
    parts = np.random.default_rng(1).standard_normal((BLOCK_SAMPLES, 2), np.float32) * 30
    burst = 3277 * np.exp(0.25j * np.pi * np.arange(BURST_SAMPLES))
    parts[BURST_START : BURST_START + BURST_SAMPLES] += np.stack([burst.real, burst.imag], 1)
    block = parts.astype("<i2").tobytes()
    with open("long.cs16", "wb") as file:
        file.writelines(block for _ in range(blocks))
    Path("mask.csv").write_text("frequency_hz,dbfs\n-50M,-40\n50M,-40\n")


def read_with_threads() -> None:
    with open("long.cs16", "rb") as file, ThreadPoolExecutor(READERS) as threads:
        share = os.path.getsize(file.name) // READERS

        def read(reader: int) -> None:
            room = bytearray(READ_BYTES)
            for offset in range(reader * share, (reader + 1) * share, READ_BYTES):
                os.preadv(file.fileno(), [room], offset)

        list(threads.map(read, range(READERS)))


def write_zeros(size: int) -> None:
    block = bytes(READ_BYTES)
    with open("zeros", "wb") as file:
        file.writelines(block for _ in range(size // READ_BYTES))


def remove(pattern: str) -> None:
    """Replacing a large file would add the time that the file system takes to drop it."""
    for path in Path().glob(pattern):
        path.unlink()


@dataclass
class Timing:
    output: str
    start: float
    samples: float
    end: float


def follow(command: list[str]) -> Timing:
    remove("cut.sigmf-*")
    reads = [(time.perf_counter(), 0)]
    with open("output", "wb") as output, open("errors", "wb") as errors:
        process = subprocess.Popen(command, stdout=output, stderr=errors)
    ended = False
    while not ended:
        time.sleep(0.001)
        # A process that has ended keeps its counts until it is waited for.
        ended = bool(os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT))
        count = int(Path(f"/proc/{process.pid}/io").read_text().split()[1])
        reads.append((time.perf_counter(), count))
    if process.wait() != 0:
        raise SystemExit(Path("errors").read_text())
    # After the samples, a font and a few kernels may be read.
    size, others = os.path.getsize("long.cs16"), 2 << 20
    before = reads[-1][1] - size
    first = max(moment for moment, count in reads if count <= before)
    last = min(moment for moment, count in reads if count >= before + size - others)
    return Timing(
        Path("output").read_text(), first - reads[0][0], last - first, reads[-1][0] - last
    )


class Bench:
    def __init__(self, program: Path, blocks: int, rounds: int) -> None:
        self.program, self.blocks, self.rounds = program, blocks, rounds
        self.samples = blocks * BLOCK_SAMPLES
        self.limit = 0.0

    def run(self, line: str) -> str:
        command = [str(self.program), *line.split()]
        return subprocess.check_output(command, text=True, stderr=subprocess.PIPE)

    def seconds(self, job: Callable[[], object]) -> float:
        times = []
        for _ in range(self.rounds):
            remove("zeros")
            start = time.perf_counter()
            job()
            times.append(time.perf_counter() - start)
        return statistics.median(times)

    def limits(self) -> None:
        analyser = json.loads(self.run("bench analyser --json"))["analyser"]
        read_with_threads()  # The first read of new pages is slower.
        rates = {
            "The analyser, with samples on the device": analyser["from_device_samples_per_second"],
            "A pinned upload": (upload := analyser["upload_samples_per_second"]),
            "A read by eight threads": (read := self.samples / self.seconds(read_with_threads)),
        }
        # As cf32, 1 in 16 of the samples take an eighth of the recording's bytes.
        written = self.seconds(lambda: write_zeros(self.samples * SAMPLE_BYTES // 8))
        rates["A write of 1 in 16 as cf32"] = self.samples / written
        self.limit = min(upload, read)
        print("| Limit | GS/s |\n|---|--:|")
        for name, rate in rates.items():
            print(f"| {name} | {rate / 1e9:.3g} |")
        print("\n| Command | Points | Whole, s | Start | Samples | End | GS/s | Of the limit |")
        print("|---|--:|--:|--:|--:|--:|--:|--:|", flush=True)

    def row(self, name: str, points: int | None, times: str, rate: float) -> None:
        speeds = f"{rate / 1e9:.3g} | {rate / self.limit:.2f}"
        print(f"| {name} | {points or ''} | {times} | {speeds} |", flush=True)

    def command(
        self, name: str, points: int | None, line: str, check: Callable[[str], bool]
    ) -> None:
        size = f"--fft-size {points}" if points else ""
        command = [str(self.program), *f"{line} {RATE} {size}".split()]
        runs = [follow(command) for _ in range(1 + self.rounds)][1:]  # The first compiles.
        if not all(check(run.output) for run in runs):
            raise SystemExit(f"the result of {line} {size} is wrong")
        run = sorted(runs, key=lambda run: run.samples)[len(runs) // 2]
        times = run.start + run.samples + run.end, run.start, run.samples, run.end
        self.row(name, points, " | ".join(f"{t:.2f}" for t in times), self.samples / run.samples)

    def spectrum(self, points: int, picture: bool) -> None:
        frames = (self.samples - points) // (points // 4) + 1
        self.command(
            "`spectrum` with a picture" if picture else "`spectrum`",
            points,
            "spectrum long.cs16 --json" + (" -o out.png" if picture else ""),
            lambda output: json.loads(output)["spectra"] == frames,
        )

    def watch(self, points: int) -> None:
        def caught_all(output: str) -> bool:
            levels = [json.loads(line)["dbfs"] for line in output.splitlines()]
            # In longer frames the bursts stay under the mask.
            expected = [-20] * self.blocks if points == 1024 else []
            return [round(level, 1) for level in levels] == expected

        self.command("`watch`", points, "watch long.cs16 " + WATCH, caught_all)

    def detect(self, points: int) -> None:
        def found_all(output: str) -> bool:
            found = [json.loads(line)["frequency_hz"] for line in output.splitlines()]
            # Longer frames may hold several bursts, or too little of one.
            return points != 1024 or [round(f / 1e5) for f in found] == [125] * self.blocks

        self.command("`watch --detect`", points, "watch long.cs16 --detect", found_all)

    def cut(self, factor: int) -> None:
        self.command(
            f"`cut`, keeping 1 in {factor}",
            None,
            f"cut long.cs16 --band=0:{80 / factor}M -o cut --json",
            lambda output: json.loads(output)["samples"] == self.samples // factor,
        )

    def view(self, points: int) -> None:
        line = f"view long.cs16 {RATE} --fft-size {points} --speed 0 --loop --json --duration "
        self.run(line + "0.1")
        summary = json.loads(self.run(line + "2"))
        self.row("`view --speed 0`", points, " | | | ", summary["samples"] / summary["seconds"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", nargs="?", type=Path, default=Path("build/bin/grism"))
    parser.add_argument("--gib", type=float, default=8, help="the size of the recording")
    parser.add_argument("--points", type=int, nargs="+", default=[1024, 65536, 1 << 20])
    parser.add_argument("--rounds", type=int, default=3, help="the median is shown")
    commands = ["spectrum", "picture", "watch", "detect", "view", "cut"]
    parser.add_argument("--only", nargs="+", choices=commands, default=commands)
    options = parser.parse_args()
    bench = Bench(options.program.resolve(), max(round(options.gib * 16), 1), options.rounds)
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        os.environ["XDG_CONFIG_HOME"] = folder  # `view` saves its settings.
        write_recording(bench.blocks)
        bench.limits()
        for points in options.points:
            if "spectrum" in options.only:
                bench.spectrum(points, picture=False)
            if "picture" in options.only:
                bench.spectrum(points, picture=True)
            if "watch" in options.only:
                bench.watch(points)
            if "detect" in options.only:
                bench.detect(points)
            if "view" in options.only and "DISPLAY" in os.environ and points < 1 << 20:
                bench.view(points)
        for factor in (256, 16) if "cut" in options.only else ():
            bench.cut(factor)


if __name__ == "__main__":
    main()
