"""Times `grism watch` with a mask at 75% overlap, on cs16 samples that are in host memory."""

import argparse
import json
import re
import subprocess
import tempfile
from pathlib import Path

import numpy as np

BLOCK_SAMPLES = 1 << 24
BURST_START, BURST_SAMPLES = 5_000_000, 1279


def write_input(path: Path, blocks: int) -> None:
    """Noise, with one burst of the shortest certain length in each block."""
    parts = np.random.default_rng(1).normal(0, 30, (BLOCK_SAMPLES, 2))
    burst = 3277 * np.exp(0.25j * np.pi * np.arange(BURST_SAMPLES))
    parts[BURST_START : BURST_START + BURST_SAMPLES] += np.stack([burst.real, burst.imag], 1)
    block = parts.astype("<i2").tobytes()
    with path.open("wb") as file:
        for _ in range(blocks):
            file.write(block)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", default="grism")
    parser.add_argument("--gib", type=float, default=4, help="the size of the input")
    options = parser.parse_args()
    blocks = max(round(options.gib * 16), 1)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_input(folder / "input.cs16", blocks)
        (folder / "mask.csv").write_text("frequency_hz,dbfs\n-1G,-40\n1G,-40\n")
        command = [options.program, "watch", str(folder / "input.cs16"), "-s", "2G"]
        command += ["--mask", str(folder / "mask.csv"), "--out", str(folder / "events")]
        command += ["--overlap", "0.75", "--pre", "10us", "--post", "10us", "--hold-off", "10us"]
        for _ in range(3):
            done = subprocess.run(command, capture_output=True, text=True, check=True)
            events = [json.loads(line) for line in done.stdout.splitlines()]
            right = sum(abs(event["dbfs"] + 20) < 0.05 for event in events)
            if not len(events) == right == blocks:
                raise SystemExit(f"{len(events)} events, {right} right, for {blocks} bursts")
            print(f"all {blocks} bursts caught,", *re.findall("at .* on .*", done.stderr))


if __name__ == "__main__":
    main()
