"""Times grism.dask on one worker and on two, and counts the bytes that cross the network.

Each worker is a process with one PoCL thread, so two cores stand in for two devices. The bytes are
those of the loopback interface, so nothing else should be using it.
"""

import functools
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import dask.array as da
import grism.dask
import numpy as np
import psutil
from distributed import Client, LocalCluster, wait

SHAPE, CHUNKS, SAMPLES = (256, 512, 512), (32, 512, 512), 1 << 28


def measure(client: Any, job: Callable[[], Any]) -> tuple[float, int]:
    """The best of three runs, of which the first also compiles."""
    runs = []
    for _ in range(3):
        sent, start = psutil.net_io_counters(pernic=True)["lo"].bytes_sent, time.perf_counter()
        result = client.persist(job())
        wait(result)
        seconds = time.perf_counter() - start
        runs.append((seconds, psutil.net_io_counters(pernic=True)["lo"].bytes_sent - sent))
        if any(future.status != "finished" for future in client.futures_of(result)):
            result.compute()
        client.cancel(result)
        # Until only the input is left, or the next run would find its result waiting.
        while len(client.who_has()) > SHAPE[0] // CHUNKS[0]:
            time.sleep(0.1)
    return min(runs)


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
        x = da.random.default_rng(0).random(SHAPE, np.float32, chunks=CHUNKS).persist()
        wait(x)
        psf = np.ones((5, 9, 9))
        jobs: dict[str, Callable[[], Any]] = {
            "spectrum": functools.partial(grism.dask.spectrum, recording),
            "rfftn": functools.partial(grism.dask.rfftn, x),
            "convolve": functools.partial(grism.dask.convolve, x, psf),
            "deconvolve": functools.partial(grism.dask.deconvolve, x, psf, iterations=2),
        }
        results = {}
        for name, job in jobs.items():
            seconds, sent = measure(client, job)
            results[name] = seconds, sent / (SAMPLES if name == "spectrum" else x.size)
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
