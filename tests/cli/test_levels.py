"""Levels that other analysers read low, or miss."""

import numpy as np
import pytest
from program import cf32, long, save, spectrum, tone

WINDOWS = "hann hamming blackman blackman-harris flattop kaiser rectangular".split()
SIZES = [16, 1024] + [pytest.param(size, marks=long) for size in (100, 4096, 65536, 2**20)]


@pytest.mark.parametrize("window", WINDOWS)
@pytest.mark.parametrize("size", SIZES)
def test_a_unit_tone_on_a_bin_reads_zero(size: int, window: str) -> None:
    name = save("a.cf32", cf32(tone(2 * size, 3 / size)))
    peak = spectrum(name, "--fft-size", size, "--window", window).summary["peak"]
    assert peak == pytest.approx({"frequency_hz": 3 / size, "dbfs": 0}, abs=1e-3)


def strongest(start: int, length: int, dbfs: float) -> float:
    samples = np.zeros(8192, complex)
    samples[start : start + length] = tone(length, 1 / 8, dbfs)
    return spectrum(save("a.cf32", cf32(samples)), "-s", "2M").traces["max_dbfs"].max()


@pytest.mark.parametrize("start", [0, 1, 255, 257, 1000, 3333, 6192])
def test_a_millisecond_burst_reads_its_level_wherever_it_starts(start: int) -> None:
    assert strongest(start, 2000, -20) == pytest.approx(-20, abs=0.01)


def test_a_short_burst_is_as_visible_across_the_edge_of_a_frame_as_in_its_middle() -> None:
    levels = [strongest(middle - 50, 100, 0) for middle in (2560, 2688, 3072, 3200)]
    assert min(levels) > -15
    assert max(levels) - min(levels) < 5
