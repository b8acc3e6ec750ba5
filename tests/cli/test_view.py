"""The live analyser's window: what it shows, and what keys and the pointer do."""

import json
import re
import resource
import shutil
import signal
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from analyser_window import needs_window, variables, viewing, virtual_screen, xdotool
from PIL import Image
from program import cf32, grism, long, noise, save, save_sigmf, tone

from live import SAMPLES, RtlTcp, capture, cu8, eventually, lines, text_of

pytestmark = needs_window
LEVELS = ["--levels", "-120:0"]
TUNED = ["-s", "1.024M", "-f", "433M", *LEVELS]
MAX_COLOUR = (0xFF, 0x6B, 0x5E)


@pytest.fixture(scope="module")
def screen() -> Iterator[str]:
    with virtual_screen() as name:
        yield name


def two_tones(count: int = 204_800) -> str:
    """At 433.1 MHz and -20 dBFS, and at 432.7 MHz and -50 dBFS."""
    signals = tone(count, 100 / 1024, -20) + tone(count, -300 / 1024, -50) + noise(count, -60)
    return save("a.cf32", cf32(signals))


def numbers(text: str) -> list[float]:
    return [float(number) for number in re.findall(r"[-+]?\d+\.?\d*", text)]


def ended(state: dict[str, Any]) -> bool:
    return state["paused"] and state["top_row"] > 0 and state["samples"] == state["position"]


def span(state: dict[str, Any], pane: int = 0) -> tuple[float, float]:
    """Its middle and its width."""
    low, high = state["panes"][pane]["hertz"]
    return (low + high) / 2, high - low


def test_tones_are_drawn_and_measured_where_they_are(screen: str) -> None:
    with viewing(screen, two_tones(), *TUNED) as window:
        state = window.until(ended)
        assert state["status"][:3] == ["No samples dropped", "1.024 MS/s", "RBW 2.004 kHz"]
        assert state["status"][4:] == ["Full level from 1.249 ms", state["device"]]
        window.do("sleep", 0)
        pixels, left = window.pixels(), int(state["panes"][0]["spectrum"][0])
        for hertz, dbfs in [(433.1e6, -20), (432.7e6, -50)]:
            x, y = window.place(hertz, dbfs)
            lit = np.flatnonzero(pixels[y - 15 : y + 15, x - 1 : x + 2].max((1, 2)) > 150)
            assert lit[0] == pytest.approx(15, abs=2)
        assert window.waterfall()[50].argmax() + left == window.place(433.1e6, 0)[0]

        table = window.keys("p", "m")["readings"][0].splitlines()
        assert numbers(table[0]) == pytest.approx([1, 433.1, -20], abs=0.01)
        assert numbers(table[1]) == pytest.approx([2, 432.7, -50, -400, -30], abs=0.06)
        band = window.drag(window.place(433.05e6, -9), window.place(433.15e6, -9), "shift")
        power, _, _, _, occupied, middle = numbers(band["readings"][1])
        assert (power, middle) == pytest.approx((-20, 433.1), abs=0.01)
        assert 3 < occupied < 5

        # Noise power is exponential, so a narrow cell at its mean holds width / e of the spectra.
        readout = window.point(*window.place(433.3e6, -87.1))["readout"]
        hertz, dbfs, percent, cell = numbers(readout)
        assert (hertz, dbfs) == pytest.approx((433.3, -87.1), abs=0.4)
        assert percent == pytest.approx(100 * cell * np.log(10) / 10 / np.e, rel=0.4)
        assert window.keys("c")["readings"] == ["", ""]


def test_the_wheel_zooms_about_the_pointer_and_dragging_pans(screen: str) -> None:
    with viewing(screen, two_tones(), *TUNED) as window:
        x, y = window.place(433.1e6, -10)
        window.point(x, y)
        middle, width = span(window.do("click", "--repeat", 4, 4))
        assert width == pytest.approx(256e3)
        assert window.place(433.1e6, -10)[0] == pytest.approx(x, abs=3)
        window.drag((x, y), (x - 100, y))
        assert window.place(433.1e6, -10)[0] == pytest.approx(x - 100, abs=3)
        assert window.do("click", 3)["markers"] == [pytest.approx([433.1e6, -20], abs=0.01)]
        assert span(window.keys("Home"))[1] == pytest.approx(1.024e6)
        window.do("windowsize", window.id, 1150, 700)
        window.until(lambda state: state["panes"][0]["waterfall"][3] > 640)


def test_zooming_in_resolves_what_the_whole_band_blurs(screen: str) -> None:
    pair = tone(409_600, 100 / 1024, -20) + tone(409_600, 101 / 1024, -26)
    with viewing(screen, save("a.cf32", cf32(pair + noise(409_600, -60))), *TUNED) as window:
        window.until(ended)
        window.point(*window.place(433.1005e6, -10))
        xdotool(screen, "click", "--repeat", 9, 4)
        left = int(window.point(1, 1)["panes"][0]["waterfall"][0])
        columns = [window.place(433.1e6 + step, 0)[0] - left for step in (0, 500, 1000)]

        def resolved(state: dict[str, Any]) -> bool:
            lower, between, upper = window.waterfall()[:21, columns].T
            replayed = state["samples"] >= 2 * 409_600 and state["paused"]
            sharp = state["rbw_hz"] < 260
            return replayed and sharp and (between < np.minimum(lower, upper) - 200).all()

        # The recording is played again, at the new resolution.
        assert window.until(resolved)
        first, second = window.keys("p", "m")["markers"]
        assert first + second == pytest.approx([433.1e6, -20, 433.101e6, -26], abs=0.02)
        window.keys("Home")
        window.until(lambda state: state["rbw_hz"] > 2000)


def test_a_second_change_starts_a_replay_over(screen: str) -> None:
    with viewing(screen, two_tones(), *TUNED, "--speed", 0.1) as window:
        window.until(ended)
        window.keys("bracketright")
        window.until(lambda state: state["fft_size"] == 2048 and state["samples"] > 220_000)
        window.keys("bracketleft")
        window.until(lambda state: state["samples"] > 220_000 + 204_800)


def test_the_keys_of_fosphor(screen: str) -> None:
    with viewing(screen, two_tones(), "-s", "1.024M", "--levels", "-110:-10") as window:
        for key, levels in [("Up", [-120, -20]), ("Down", [-110, -10]), ("Right", [-210, -10])]:
            assert window.keys(key)["panes"][0]["dbfs"] == levels
        before = window.keys("Left")["panes"][0]
        assert before["dbfs"] == [-110, -10]
        assert window.keys("q")["panes"][0]["spectrum"][3] > before["spectrum"][3]
        assert window.keys("e")["panes"][0] == before
        assert span(window.keys("z"), 1) == pytest.approx((-500, 204800))
        assert span(window.keys("s", "s", "w", "d", "d", "a"), 1) == pytest.approx((12300, 102400))
        assert window.keys("z")["panes"] == [before]
        plain = window.pixels()
        window.keys("question")
        assert (window.pixels() != plain).any(2).mean() > 0.1
        window.keys("Escape")
        window.quit()


def test_typing_or_clicking_retunes_and_old_rows_keep_their_frequency(screen: str) -> None:
    flags = "-F -f 100e6 -g 20 -s 2.048e6 --row-time 0.25"
    with viewing(screen, *flags.split(), *LEVELS) as window:
        window.until(lambda state: state["top_row"] > 1)
        window.enter("100.5M")
        retuned = window.until(lambda state: state["center_frequency"] == 100.5e6)["top_row"]
        window.until(lambda state: state["top_row"] > retuned + 1)
        state = window.keys("space")
        rows = window.waterfall()[: window.state()["top_row"]]
        left = state["panes"][0]["waterfall"][0]
        # The part that only the new tuning covers is grey in the old rows.
        assert rows[0, -5] < rows[-1, -5]
        for row in rows[0], rows[-1]:
            assert row.argmax() + left == pytest.approx(window.place(100.2e6, 0)[0], abs=1)
        window.until(lambda later: later["samples"] > state["samples"] + 100_000)

        window.point(*window.place(100.2e6, -5))
        window.do("click", 1)
        window.until(lambda state: abs(state["center_frequency"] - 100.2e6) < 4000)
        window.enter("+433.92M")
        window.until(lambda state: state["center_frequency"] == 433.92e6)
        assert "gain 23" in text_of("radio.log")
        window.enter("9G")
        window.until(lambda state: "cannot tune" in str(state["notices"]))
        assert "is not a frequency" in str(window.enter("4x")["notices"])
        window.keys("bracketright")
        window.until(lambda state: state["fft_size"] == 2048 and state["rbw_hz"] < 2100)
        window.quit()


def test_a_row_of_one_second_shows_the_peak_of_a_brief_burst(screen: str) -> None:
    samples = noise(3_072_000, -60)
    samples[1_500_000:1_505_120] += tone(5120, 100 / 1024, -20)
    name = save("a.cf32", cf32(samples))
    with viewing(screen, name, *TUNED, "--row-time", 1, "--speed", 0) as window:
        top = int(window.until(ended)["panes"][0]["waterfall"][1])
        x = window.place(433.1e6, 0)[0]
        levels = [numbers(window.point(x, top + row)["readout"])[1] for row in range(3)]
        assert levels[1] == -20
        assert max(levels[0], levels[2]) < -70


def test_what_is_placed_on_the_waterfall_reads_that_time_in_dbm(screen: str) -> None:
    samples = noise(1_024_000, -70)
    samples[300_000:400_000] += tone(100_000, 100 / 1024, -20)
    flags = "--row-time 10ms --speed 0 --calibration -30"
    with viewing(screen, save("a.cf32", cf32(samples)), *TUNED, *flags.split()) as window:
        state = window.until(ended)
        y = int(state["panes"][0]["waterfall"][1]) + state["top_row"] - 35
        window.point(window.place(433.1e6, 0)[0], y)
        marker = window.do("click", 1)["readings"][0]
        assert numbers(marker) == pytest.approx([1, 433.1, -20, -50, 0.34], abs=0.011)
        left, right = (window.place(hertz, 0)[0] for hertz in (433.05e6, 433.15e6))
        band = window.drag((left, y - 2), (right, y + 1), "shift")["readings"][1]
        assert numbers(band)[:4] == pytest.approx([0.33, 0.37, -20, -50], abs=0.02)


def test_a_real_signal_may_have_a_logarithmic_axis(screen: str) -> None:
    samples = sum(tone(96_000, hertz / 48e3, -20) for hertz in (375, 6000)) + noise(96_000, -60)
    name = save("a.raw", samples.real.astype("f4").tobytes())
    flags = "--format rf32 -s 48k --speed 0 --log-frequency"
    with viewing(screen, name, *flags.split(), *LEVELS) as window:
        pane = window.until(ended)["panes"][0]
        window.do("sleep", 0)
        row = window.waterfall()[20]
        hertz = np.geomspace(*pane["hertz"], len(row))
        assert hertz[0] == pytest.approx(48e3 / 2048)
        bright = hertz[row == row.max()]
        assert (bright[0], bright[-1]) == pytest.approx((375 - 23.4, 6000), rel=0.02)
        assert window.keys("g")["panes"][0]["hertz"][0] < 0


def test_overruns_and_a_lost_connection_are_shown(screen: str) -> None:
    with viewing(screen, "rtl=0,overrun_at=20001", *LEVELS) as window:
        window.until(lambda state: state["status"][0] == "5000 samples dropped in 1 gap")
        Path("unplugged").touch()
        window.until(lambda state: "lost Test radio" in str(state["notices"]))
        Path("unplugged").unlink()
        back = window.until(lambda state: "is back" in str(state["notices"]))
        window.until(lambda state: state["samples"] > back["samples"] + 100_000)


def test_a_hidden_or_stuck_window_costs_no_sample(screen: str) -> None:
    server = RtlTcp(RtlTcp.stream)
    with viewing(screen, server.device, *LEVELS, "-r", "kept") as window:
        window.keys("r")
        window.do("windowunmap", window.id)
        # Unread answers fill the socket, which stops the thread that draws.
        window.control.sendall(b"state\n" * 2000)
        eventually(lambda: Path("kept.sigmf-data.part").stat().st_size > 4_000_000)
        window.control.shutdown(2)
        assert window.process.wait() == 0
    meta, data = capture("kept.sigmf-meta")
    assert len(meta["captures"]) == 1
    assert data[len(RtlTcp.BLOCK) :] == data[: -len(RtlTcp.BLOCK)]
    assert "dropped" not in text_of("errors.txt")


def test_a_recording_pauses_seeks_and_loops(screen: str) -> None:
    with viewing(screen, two_tones(), "-s", "2048", *LEVELS) as window:
        state = window.keys("space")
        assert state["paused"]
        window.keys("k")
        later = window.until(lambda later: later["position"] >= state["position"] + 10240)
        window.keys("space")
        assert not window.until(lambda last: last["position"] > later["position"])["paused"]
    with viewing(screen, two_tones(), *TUNED) as window:
        assert window.until(ended)["samples"] == 204_800
        window.keys("l")
        state = window.until(lambda state: state["samples"] > 3 * 204_800)
        held = window.keys("Next")["top_row"]
        assert window.do("sleep", 0.3)["top_row"] == held
        assert window.keys("End")["top_row"] > held + 200


def test_a_setting_in_the_panel_analyses_a_finished_recording_again(screen: str) -> None:
    with viewing(screen, two_tones(), *TUNED) as window:
        spectra = window.until(ended)["spectra"]
        overlap, first_choice = (900, 163), (900, 189)
        for place in overlap, first_choice:
            window.point(*place)
            window.do("click", 1)
        state = window.until(lambda state: state["spectra"] == spectra + 200)
        assert (state["overlap"], state["status"][4]) == (0, "Full level from 1.999 ms")


def test_a_mask_drawn_with_the_pointer_triggers(screen: str) -> None:
    with viewing(screen, two_tones(), *TUNED, "--loop", "--out", "events") as window:
        window.drag(window.place(432.6e6, -40), window.place(432.8e6, -40), "ctrl")
        quiet = window.state()["samples"]
        assert window.until(lambda state: state["samples"] > quiet + 500_000)["events"] == 0
        window.drag(window.place(432.65e6, -60), window.place(432.75e6, -60), "ctrl")
        (event,) = lines(window.process.stdout.readline())
        assert (event["frequency_hz"], round(event["dbfs"])) == (432.7e6, -50)
        assert capture(event["file"])[1] in Path("a.cf32").read_bytes()


def test_events_are_boxed_and_listed_and_a_click_goes_to_one(screen: str) -> None:
    samples = noise(1_024_000, -60)
    for start, kilohertz, dbfs in (100_000, 100, -30), (500_000, -200, -20), (900_000, 300, -40):
        samples[start : start + 20000] += tone(20000, kilohertz / 1024, dbfs)
    flags = "--detect --speed 0 --row-time 1ms"
    with viewing(screen, save("a.cf32", cf32(samples)), *TUNED, *flags.split()) as window:

        def listed() -> list[float]:
            return [round(float(line[2].split()[0]), 2) for line in window.state()["event_lines"]]

        def click(across: float, y: float) -> dict[str, Any]:
            window.point(int(across * right), int(y))
            return window.do("click", 1)

        state = window.until(
            lambda state: "End of input" in state["lamps"] and state["events"] == 3
        )
        _, top, right, bottom = window.do("sleep", 0)["event_table"]
        assert listed() == [433.3, 432.8, 433.1]
        click(0.62, top - 8)
        assert listed() == [432.8, 433.1, 433.3]
        state = click(0.3, (top + bottom) / 2)
        assert state["chosen_s"] == pytest.approx(100_000 / 1.024e6, abs=1e-3)
        # The event's 20 rows, and some after it.
        assert 125 < state["top_row"] < 160
        left, top, right, bottom = map(int, state["panes"][0]["waterfall"])
        box = np.argwhere((window.pixels()[top:bottom, left:right] == [0xFF, 0xD8, 0x4A]).all(2))
        rows, columns = box.min(0) + np.ptp(box, 0) / 2
        assert left + columns == pytest.approx(window.place(433.1e6, 0)[0], abs=2)
        assert rows == pytest.approx(state["top_row"] - 107.5, abs=3)
        window.quit()


def test_lamps_show_overload_and_what_the_trigger_cannot_see(screen: str) -> None:
    values = np.frombuffer(cu8(tone(400_000, 100 / 1024, -20) + noise(400_000, -40)), "u1").copy()
    values[200_000:201_000:2] = 255
    save("mask.csv", b"432.5M,-25\n433.5M,-25\n")
    flags = "--mask mask.csv --longest 0.25 --swap-iq"
    with viewing(screen, save("a.cu8", values.tobytes()), *TUNED, *flags.split()) as window:
        state = window.until(ended)
        assert state["clipped_share"] == 500 / 800_000
        assert state["lamps"] == ["Overload", "End of input", "Armed, 1 event", "9 bins set aside"]
        assert lines(window.process.stdout.readline())[0]["sample_start"] == 0
        assert "(432896000 to 432904000 Hz) are set aside" in text_of("errors.txt")
        window.until(lambda state: "values are clipped" in str(state["notices"]))
        window.enter("100M")
        window.until(lambda state: "Not armed: no limit in this band" in state["lamps"])
        assert "the mask lies outside the band" in text_of("errors.txt")


def test_a_recording_of_nothing_but_nan_is_an_error(screen: str) -> None:
    name = save("a.cf32", cf32(np.full(5000, np.nan)))
    with viewing(screen, name, *TUNED) as window:
        window.process.send_signal(signal.SIGHUP)
        assert window.process.wait() == 1
    assert "every frame holds NaN" in text_of("errors.txt")


def test_one_key_saves_a_picture_and_one_records(screen: str) -> None:
    with viewing(screen, "rtl=0", *LEVELS) as window:
        window.keys("i")
        window.keys("i", "r")
        window.until(lambda state: state["recorded_seconds"])
        window.enter("100.1M")
        window.until(lambda state: state["center_frequency"] == 100.1e6)
        window.keys("r")
        window.until(lambda state: "sigmf-meta" in str(state["notices"]))
    assert [Image.open(name).size for name in Path().glob("grism-*.png")] == [(1000, 640)] * 2
    meta = capture(next(Path().glob("grism-*.sigmf-meta")))[0]
    assert [part["core:frequency"] for part in meta["captures"]] == [100e6, 100.1e6]


@pytest.mark.parametrize("ending", ["full disk", "interrupt"])
def test_a_recording_that_is_cut_short_is_kept(screen: str, ending: str) -> None:
    with viewing(screen, "rtl=0", *LEVELS, "-r", "name-f%F.cfile") as window:
        window.keys("r")
        window.until(lambda state: (state["recorded_seconds"] or 0) > 0.1)
        if ending == "full disk":
            resource.prlimit(window.process.pid, resource.RLIMIT_FSIZE, (1000_000, 1000_000))
            window.until(lambda state: "recording stopped after" in str(state["notices"]))
        window.process.send_signal(signal.SIGINT)
        assert window.process.wait() == 0
    assert len(capture("name-f1.000000e+08.sigmf-meta")[1]) > 300_000


def test_what_is_changed_in_the_window_is_remembered_but_options_are_not(screen: str) -> None:
    with viewing(screen, two_tones(), *TUNED, "--overlap", 0.5) as window:
        changed = window.keys("q", "Tab")["panes"][0]["spectrum"]
        window.quit()
    stored = json.loads(text_of("grism/view.json"))
    assert stored == {"version": 1, "spectrum_share": 0.55, "show_panel": False}
    with viewing(screen, "a.cf32", *TUNED) as window:
        assert window.state()["panes"][0]["spectrum"] == changed


def unattended(screen: str, *words: object) -> tuple[dict[str, Any], np.ndarray, str]:
    words += ("--duration", 2, "--screenshot", "a.png", "--json")
    done = grism("view", *words, **variables(screen))
    return lines(done.output)[-1], np.array(Image.open("a.png").convert("RGB"), int), done.errors


def test_settings_from_the_first_release_still_open(screen: str) -> None:
    Path("grism").mkdir()
    shutil.copy(SAMPLES / "view-1.json", "grism/view.json")
    summary, pixels, errors = unattended(screen, two_tones(), "-s", "1M")
    assert (summary["fft_size"], summary["window"], summary["overlap"]) == (2048, "hann", 0.5)
    assert (pixels.shape, errors) == ((500, 800, 3), "")
    assert text_of("grism/view.json") == (SAMPLES / "view-1.json").read_text()


@pytest.mark.parametrize(
    "text, cause",
    [
        ('{"version": 1, "fft_s', "not a JSON object"),
        ('{"version": 2}', "not of version 1"),
        ('{"version": 1, "levels_dbfs": [0, -100]}', '"levels_dbfs" is not valid'),
    ],
)
def test_damaged_settings_are_named_and_left_alone(screen: str, text: str, cause: str) -> None:
    Path("grism").mkdir()
    save("grism/view.json", text.encode())
    with viewing(screen, two_tones(), *TUNED) as window:
        window.keys("Tab")
        window.quit()
    assert cause in text_of("errors.txt")
    assert text_of("grism/view.json") == text


def test_an_annotation_is_framed_where_its_offset_says(screen: str) -> None:
    samples = noise(250_000, -60)
    samples[100_000:150_000] += tone(50_000, 0.25, -10)
    note = {"sample_start": 1_100_000, "sample_count": 50_000}
    note |= {"freq_lower_edge": 200e3, "freq_upper_edge": 300e3}
    name = save_sigmf(cf32(samples), sample_rate=1e6, offset=1_000_000, annotations=[note])
    with viewing(screen, name, *LEVELS) as window:
        left, top, _, bottom = map(int, window.until(ended)["panes"][0]["waterfall"])
        window.do("sleep", 0)
        pixels = window.pixels()[top:bottom]
        burst = np.flatnonzero(pixels[:, window.place(250e3, 0)[0], 0] > 230)
        red, green, _ = pixels[:, window.place(220e3, 0)[0]].T
        assert np.flatnonzero(green > red + 80) == pytest.approx(burst[[0, -1]], abs=2)


def test_a_trace_of_few_bins_is_smooth_on_a_4k_screen() -> None:
    name = save("a.cf32", cf32(tone(204_800, 100.5 / 1024, -20)))
    with (
        virtual_screen("3840x2160") as large,
        viewing(large, name, *TUNED, "--level", 0, size="3840x2160") as window,
    ):
        window.until(ended)
        window.point(*window.place(433.1e6, -5))
        window.do("click", "--repeat", 8, 4)
        window.point(1, 1)
        (left, top), (right, bottom) = window.place(433.097e6, -18), window.place(433.104e6, -75)
        red = window.pixels()[top:bottom, left:right, 0]
    # Its course moves a little with every column, and its edges have many shades.
    course = red.argmax(0)
    assert np.abs(np.diff(course)).max() <= 6
    assert len(np.unique(course)) > len(course) / 3
    assert len(np.unique(red[red > 110])) > 30


@long
def test_memory_stays_flat_for_ten_minutes(screen: str) -> None:
    flags = "rtl=0 --level -30 --longest 1ms --row-time 2ms --out events"
    with viewing(screen, *flags.split(), *LEVELS, size="640x400") as window:
        resident = []
        for step in range(60):
            # Each retune gives an event and a capture.
            window.control.sendall(f"centre {100e6 + 1e3 * step}\n".encode())
            time.sleep(10)
            status = Path(f"/proc/{window.process.pid}/status").read_text()
            resident.append(int(re.findall(r"VmRSS:\s*(\d+)", status)[0]) / 1024)
        assert window.state()["events"] >= 60
    print("MiB after each minute:", [round(size) for size in resident[5::6]])
    assert max(resident[-6:]) - max(resident[6:12]) < 8


def test_it_runs_unattended(screen: str) -> None:
    summary, pixels, _ = unattended(screen, "demo", "--size", "900x600", "--level", -15)
    assert pixels.shape == (600, 900, 3)
    assert summary["events"] > 0 and summary["lost_samples"] == 0
    assert (np.abs(pixels - MAX_COLOUR).sum(2) < 90).sum() > 100


@pytest.mark.parametrize(
    "line, status, cause",
    [
        ("demo", 1, "needs a display"),
        ("a.cf32", 1, "pass -s"),
        ("demo --screenshot a.jpg", 2, "the picture is a PNG"),
        ("demo --screenshot missing/a.png", 1, "there is no folder"),
        ("demo --persistence long", 2, "not a time"),
        ("demo --control 0", 1, "not a socket"),
    ],
)
def test_refusal(line: str, status: int, cause: str) -> None:
    two_tones(2048)
    assert cause in grism("view", *line.split(), status=status, **variables("")).errors
