"""Times grism.dask on one worker and on two, and counts the bytes that cross the network.

Each worker is a process with one PoCL thread, so two cores stand in for two devices. The bytes are
those of the loopback interface, so nothing else should be using it.
"""

import tempfile
import time
from pathlib import Path
from typing import Any

import dask.array as da
import grism.dask
import numpy as np
import psutil
from distributed import Client, LocalCluster, wait

SHAPE, CHUNKS, SAMPLES = (256, 256, 256), (32, 256, 256), 1 << 26


def measure(client: Any, job: Any, samples: int) -> tuple[float, float]:
    """Seconds, and bytes for each sample."""
    sent, start = psutil.net_io_counters(pernic=True)["lo"].bytes_sent, time.perf_counter()
    result = client.persist(job)
    futures = wait(result).done
    seconds = time.perf_counter() - start
    sent = psutil.net_io_counters(pernic=True)["lo"].bytes_sent - sent
    if any(future.status != "finished" for future in futures):
        result.compute()  # Raises what the worker did.
    return seconds, sent / samples


def run(workers: int, recording: Path) -> dict[str, tuple[float, float]]:
    cluster = LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
        env={"POCL_MAX_PTHREAD_COUNT": "1", "GRISM_DEVICE": "cpu"},
    )
    with cluster, Client(cluster) as client:
        psf = np.ones((5, 9, 9))
        # The first turn compiles. The second has other data, so that no result is found waiting.
        for turn in range(2):
            x = da.random.default_rng(turn).random(SHAPE, np.float32, chunks=CHUNKS).persist()
            wait(x)
            jobs = {
                "spectrum": (grism.dask.spectrum(recording, part_size="64 MiB"), SAMPLES),
                "rfftn": (grism.dask.rfftn(x), x.size),
                "convolve": (grism.dask.convolve(x, psf), x.size),
                "deconvolve": (grism.dask.deconvolve(x, psf, iterations=2), x.size),
            }
            results = {name: measure(client, *job) for name, job in jobs.items()}
        return results


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        recording = Path(folder, "noise_10Msps.cs16")
        block = np.random.default_rng(0).bytes(1 << 24)
        with recording.open("wb") as file:
            file.writelines([block] * (4 * SAMPLES // len(block)))
        one, two = run(1, recording), run(2, recording)
    print(f"{'Job':<12}{'1 worker':>10}{'2 workers':>11}{'speed-up':>10}{'bytes a sample':>16}")
    for name, (seconds, sent) in two.items():
        alone = one[name][0]
        print(f"{name:<12}{alone:>8.1f} s{seconds:>9.1f} s{alone / seconds:>9.2f}x{sent:>16.3g}")


if __name__ == "__main__":
    main()
