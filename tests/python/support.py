import json
import os
import subprocess
import sys

import numpy as np
import pytest

LONG = bool(os.environ.get("GRISM_LONG_TESTS"))
long = pytest.mark.skipif(not LONG, reason="./check --long")


def noise(random, shape, dtype=np.complex64):
    values = random.standard_normal(shape)
    if np.dtype(dtype).kind == "c":
        values = values + 1j * random.standard_normal(shape)
    return values.astype(dtype)


def assert_close(result, expected, tolerance=None):
    assert (result.shape, result.dtype) == (expected.shape, expected.dtype)
    tolerance = tolerance or 50 * np.finfo(expected.dtype).eps
    assert np.abs(result - expected).max(initial=0) <= tolerance * np.abs(expected).max(initial=0)


def run_python(code, **environment):
    done = subprocess.run(
        [sys.executable, "-c", code], env=os.environ | environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def write_sigmf(stem, samples, captures, annotations=()):
    """cf32 at 1 MS/s. `captures` maps first samples to centres."""
    samples.astype(np.complex64).tofile(f"{stem}.sigmf-data")
    meta = {
        "global": {"core:datatype": "cf32_le", "core:sample_rate": 1e6, "core:version": "1.0.0"},
        "captures": [{"core:sample_start": at, "core:frequency": f} for at, f in captures.items()],
        "annotations": list(annotations),
    }
    path = stem.with_suffix(".sigmf-meta")
    path.write_text(json.dumps(meta))
    return path
