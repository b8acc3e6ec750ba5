"""Runs the built program, makes input for it, and checks its traces against SciPy's."""

import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from scipy import signal

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = Path(os.environ.get("GRISM_PROGRAM", ROOT / "build/bin/grism")).resolve()
STANDIN = Path(os.environ.get("GRISM_STANDIN", ROOT / "build/lib/libgrism_standin.so")).resolve()
SHARED = Path(os.environ.get("GRISM_SHARED_DIR", ROOT / "../shared")).resolve()

long = pytest.mark.skipif("GRISM_LONG_TESTS" not in os.environ, reason="needs ./check --long")


@dataclass
class Outcome:
    status: int
    output: bytes
    errors: str


def grism(*words: object, piped: bytes = b"", status: int | None = 0, **variables: str) -> Outcome:
    done = subprocess.run(
        [PROGRAM, *map(str, words)], input=piped, capture_output=True, env=os.environ | variables
    )
    outcome = Outcome(done.returncode, done.stdout, done.stderr.decode(errors="replace"))
    assert status in (None, outcome.status), outcome.errors
    return outcome


@dataclass
class Spectrum:
    summary: dict[str, Any]
    traces: np.ndarray
    warnings: str


def spectrum(*words: object, piped: bytes = b"", **variables: str) -> Spectrum:
    done = grism("spectrum", *words, "--csv", "traces.csv", "--json", piped=piped, **variables)
    traces = np.genfromtxt("traces.csv", delimiter=",", names=True)
    return Spectrum(json.loads(done.output), traces, done.errors)


def noise(count: int, dbfs: float = -20, seed: int = 1) -> np.ndarray:
    parts = np.random.default_rng(seed).normal(0, 10 ** (dbfs / 20) / np.sqrt(2), 2 * count)
    return parts.view(np.complex128)


def tone(count: int, frequency: float, dbfs: float = 0) -> np.ndarray:
    """The frequency is a fraction of the rate."""
    return 10 ** (dbfs / 20) * np.exp(2j * np.pi * frequency * np.arange(count))


def cf32(samples: np.ndarray) -> bytes:
    return samples.astype("<c8").tobytes()


def save(name: str, contents: bytes) -> str:
    Path(name).write_bytes(contents)
    return name


def save_sigmf(data: bytes, stem: str = "a", **fields: Any) -> str:
    """Keys are given without "core:"; all but the captures and annotations are global."""

    def core(entries: dict[str, Any]) -> dict[str, Any]:
        return {f"core:{key}": value for key, value in entries.items()}

    meta: dict[str, Any] = {
        key: [core(entry) for entry in fields.pop(key, [])] for key in ("captures", "annotations")
    }
    meta["global"] = core({"version": "1.2.0", "datatype": "cf32_le"} | fields)
    save(f"{stem}.sigmf-data", data)
    return save(f"{stem}.sigmf-meta", json.dumps(meta).encode())


def decode(data: bytes, component: str, is_complex: bool = True) -> np.ndarray:
    """The component is a NumPy type, such as "<i2"."""
    kind = np.dtype(component)
    values = np.frombuffer(data, kind).astype(np.float64)
    full_scale = 2.0 ** (8 * kind.itemsize - 1)
    if kind.kind == "u":
        values -= full_scale - 0.5
    if kind.kind != "f":
        values /= full_scale
    return values.view(np.complex128) if is_complex else values


def frames(
    samples: np.ndarray,
    window: str | tuple[str, float] = "blackmanharris",
    size: int = 1024,
    overlap: float = 0.75,
) -> np.ndarray:
    """Powers as [bin][frame], with bins rising. Their mean is scipy.signal.welch's result."""
    real = np.isrealobj(samples)
    powers = signal.spectrogram(
        samples, 1, window, size, int(overlap * size), None, False, real, "spectrum"
    )[2]
    return powers if real else np.fft.fftshift(powers, 0)


def assert_level(actual: np.ndarray, power: np.ndarray) -> None:
    """Within 0.01 dB down to 60 dB below the peak, and no worse than that floor below it."""
    expected = 10 * np.log10(np.maximum(power, 1e-30))
    floor = expected.max() - 60
    np.testing.assert_allclose(np.maximum(actual, floor), np.maximum(expected, floor), 0, 0.01)


def assert_traces(result: Spectrum, powers: np.ndarray) -> None:
    assert result.summary["spectra"] == powers.shape[1]
    assert_level(result.traces["mean_dbfs"], powers.mean(1))
    assert_level(result.traces["max_dbfs"], powers.max(1))
    # A null is only as exact as the rounding of the frame's strongest bin.
    least = 10 ** (result.traces["min_dbfs"] / 20)
    np.testing.assert_allclose(least, np.sqrt(powers.min(1)), 1e-3, 2e-6 * np.sqrt(powers.max()))
