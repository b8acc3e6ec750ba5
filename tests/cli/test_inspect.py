"""`grism inspect`, worked with real keys and a real pointer."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from analyser_window import Window, needs_window, variables, viewing, virtual_screen, xdotool
from PIL import Image
from program import cf32, grism, noise, save, save_sigmf, tone

pytestmark = needs_window
RATE, CENTRE = 1e6, 433e6


@pytest.fixture(scope="module")
def screen() -> Iterator[str]:
    with virtual_screen() as name:
        yield name


def scene() -> bytes:
    """From 0.6 to 0.7 s, 40 symbols of FSK at -20 dBFS around 433.2 MHz; at 1.5 s, a click."""
    samples = noise(2_000_000, -60)
    steps = np.repeat(np.random.default_rng(1).choice([0.19, 0.21], 40), 2500)
    samples[600_000:700_000] += 0.1 * np.exp(2j * np.pi * np.cumsum(steps))
    samples[1_500_000:1_501_300] += tone(1300, -0.25, -10)
    return cf32(samples)


def place(state: dict[str, Any], hertz: float, seconds: float) -> tuple[int, int]:
    left, top, right, bottom = state["plot"]
    x = np.interp(hertz, [state["low_hz"], state["high_hz"]], [left, right])
    return int(x), int(top + (seconds - state["start_s"]) / state["duration_s"] * (bottom - top))


def sharp(window: Window) -> dict[str, Any]:
    window.until(lambda state: state["sharp"])
    return window.do("sleep", 0)


def numbers(text: str) -> list[float]:
    return [float(number) for number in re.findall(r"-?\d+\.?\d*", text)]


def test_the_wheel_goes_down_to_single_frames_and_a_new_size_keeps_the_place(screen: str) -> None:
    name = save("a.cf32", scene())
    with viewing(screen, name, "-s", RATE, "-f", CENTRE, verb="inspect") as window:
        x, y = place(window.state(), 432.75e6, 1.5006)
        readouts = [window.point(x, y + step)["readout"] for step in (-1, 1, 0)]
        assert max(numbers(readout)[1] for readout in readouts) == pytest.approx(-10, abs=0.1)
        window.do("click", "--repeat", 7, 4)
        state = sharp(window)
        assert state["duration_s"] == pytest.approx(2 / 128)
        left, top, _, bottom = map(int, state["plot"])
        window.point(1, 1)
        column = window.pixels()[top:bottom, x].sum(1)
        brightest = np.flatnonzero(column >= column.max() - 5) + top
        assert brightest.mean() == pytest.approx(place(state, 0, 1.50065)[1], abs=4)
        # Each frame is a flat block, 256 samples long.
        edges = np.flatnonzero(np.diff(column))
        assert np.median(np.diff(edges)) == pytest.approx(256 / 15625 * (bottom - top), abs=1)

        window.keys("bracketleft")
        smaller = sharp(window)
        assert (smaller["fft_size"], smaller["start_s"]) == (512, state["start_s"])
        window.keys("Home", "bracketright")
        window.point(*place(sharp(window), 433.2e6, 0.65))
        window.do("keydown", "ctrl", "click", "--repeat", 7, 4, "keyup", "ctrl")
        state = sharp(window)
        assert state["rbw_hz"] == pytest.approx(1957.4 / 4, rel=1e-3)
        levels = [window.point(*place(state, f, 0.65))["readout"] for f in (433.19e6, 433.2e6)]
        assert numbers(levels[0])[1] > numbers(levels[1])[1] + 15
        window.quit()


def test_a_folder_is_stepped_through_past_what_cannot_be_opened(screen: str) -> None:
    flags = "-s 1M -f 433M --detect --out events --annotate events/none"
    grism("watch", "-", "--format", "cf32", *flags.split(), piped=scene())
    first, second = sorted(map(str, Path("events").glob("event-*.sigmf-meta")))
    save(first.replace(".sigmf-meta", "x.sigmf-meta"), b"{")
    with viewing(screen, "events", verb="inspect") as window:
        state = window.keys("Left")
        assert (state["input"], state["notices"]) == (first, ["This is the first recording"])
        assert state["duration_s"] == pytest.approx(0.12, abs=0.003)
        window.keys("Right")
        state = window.until(lambda state: state["input"] == second and state["sharp"])
        assert state["duration_s"] == pytest.approx(0.022, abs=0.003)
        assert "it is left out" in state["notices"][-1]
        window.keys("Left")
        window.until(lambda state: state["input"] == first)
        window.quit()


def test_a_box_is_measured_cut_and_annotated(screen: str) -> None:
    later = {"sample_start": 1_500_100, "sample_count": 1300}
    captures = [{"sample_start": 100, "frequency": CENTRE}]
    name = save_sigmf(scene(), sample_rate=RATE, offset=100, captures=captures, annotations=[later])
    before = json.loads(Path(name).read_text()) | {"x:notes": {"é": [1, 2.5, None, 2**63]}}
    before["annotations"][0]["x:who"] = "me"
    Path(name).write_text(json.dumps(before))
    stamp = Path("a.sigmf-data").stat().st_mtime_ns
    flags = "--start 0.59 --duration 0.12 --calibration -30"
    with viewing(screen, name, *flags.split(), verb="inspect") as window:
        state = window.state()
        window.drag(place(state, 433.15e6, 0.6), place(state, 433.25e6, 0.68))
        window.drag(place(state, 433.2e6, 0.68), place(state, 433.2e6, 0.7))
        window.keys(*["period"] * 39)
        lines = window.until(lambda state: len(state["readings"]) == 5)["readings"]
        assert numbers(lines[0]) == pytest.approx([100, 0.6], rel=0.005)
        assert numbers(lines[1]) == pytest.approx([100, 433.2], rel=0.015)
        assert numbers(lines[2]) == pytest.approx([-20, -50], abs=0.02)
        assert numbers(lines[4]) == pytest.approx([400, 2.5], rel=0.005)
        window.keys("x", "n")
        window.quit()

    after = json.loads(Path(name).read_text())
    note = after["annotations"].pop(0)
    assert after == before and Path("a.sigmf-data").stat().st_mtime_ns == stamp
    assert list(note.values()) == pytest.approx([600_100, 100_000, 433.15e6, 433.25e6], rel=0.005)
    (saved,) = Path().glob("cut-*.sigmf-data")
    samples = np.fromfile(saved, "c8")
    # A pixel more than 100 kHz doubles the rate.
    rate = json.loads(saved.with_suffix(".sigmf-meta").read_text())["global"]["core:sample_rate"]
    assert rate in (125e3, 250e3) and len(samples) == pytest.approx(0.1 * rate, rel=0.005)
    assert np.median(np.abs(samples)) == pytest.approx(0.1, rel=0.01)


def test_a_raw_file_gets_metadata_beside_it(screen: str) -> None:
    name = save("a.cf32", cf32(noise(100_000)))
    with viewing(screen, name, "-s", RATE, verb="inspect") as window:
        assert "Drag a box first" in window.keys("n")["notices"]
        for start in 0.05, 0.01:
            state = window.state()
            window.drag(place(state, 0, start), place(state, 1e5, start + 0.02))
            window.keys("n")
    meta = json.loads(Path("a.sigmf-meta").read_text())
    starts = [note["core:sample_start"] for note in meta["annotations"]]
    assert starts == pytest.approx([10_000, 50_000], abs=400)
    assert json.loads(grism("spectrum", name, "--json").output)["sample_rate"] == RATE


def test_a_screenshot_waits_for_every_tuning(screen: str) -> None:
    captures = [
        {"sample_start": 0, "frequency": 1e8},
        {"sample_start": 200_000, "frequency": 1.01e8},
    ]
    samples = tone(400_000, 0.25, -20) + noise(400_000, -60)
    name = save_sigmf(cf32(samples), sample_rate=RATE, captures=captures)
    words = [name, "--size", "1000x640", "--screenshot", "a.png", "--json"]
    summary = json.loads(grism("inspect", *words, **variables(screen)).output)
    assert (summary["low_hz"], summary["high_hz"]) == (99.5e6, 101.5e6)
    pixels = np.array(Image.open("a.png").convert("RGB"), int).sum(2)[90:376, 96:928]
    assert pixels[[10, -10]].argmax(1) / 832 == pytest.approx([0.375, 0.875], abs=0.003)


def test_a_screenshot_does_not_show_where_the_pointer_was(screen: str) -> None:
    save("a.cf32", cf32(noise(100_000)))
    for name, place in {"outside.png": (1199, 799), "inside.png": (600, 300)}.items():
        xdotool(screen, "mousemove", *place)
        words = ["a.cf32", "-s", "1M", "--size", "1000x640", "--screenshot", name]
        grism("inspect", *words, **variables(screen))
    assert np.array_equal(Image.open("inside.png"), Image.open("outside.png"))


@pytest.mark.parametrize(
    "line, cause",
    [
        ("- --format cu8 -s 1M", "only a recording"),
        ("a.cf32", "pass -s"),
        ("a.cf32 -s 1M --band 1M:2M", "covers -500k:500k"),
        ("a.cf32 -s 1M --fft-size 4k", "shorter than one frame"),
        ("a.cf32 -s 1M", "needs a display"),
    ],
)
def test_refusal(line: str, cause: str) -> None:
    save("a.cf32", cf32(noise(2000)))
    done = grism("inspect", *line.split(), piped=bytes(100), status=1, **variables(""))
    assert cause in done.errors
