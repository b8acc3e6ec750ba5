"""Triggers, and the captures that they save."""

import re
import resource
import signal
from pathlib import Path

import numpy as np
import pytest
from program import cf32, frames, grism, noise, save, save_sigmf, spectrum, tone

from live import RADIO, SAMPLES, capture, cu8, eventually, lines, running, text_of, watch

TUNED = ["-s", "1.024M", "-f", "433M"]
PIPE = ["watch", "-", "--format", "cf32", *TUNED, "--level", -30, "--out", "events"]
QUIET = cf32(noise(40000, -50))


def with_bursts(count: int, *bursts: tuple[int, int, int, float]) -> np.ndarray:
    """Each is a start, a length, a frequency in kHz (which is in bins) and a level."""
    samples = noise(count, -50)
    for start, length, kilohertz, dbfs in bursts:
        samples[start : start + length] += tone(length, kilohertz / 1024, dbfs)
    return samples


def recording(count: int, *bursts: tuple[int, int, int, float]) -> str:
    return save("a.cf32", cf32(with_bursts(count, *bursts)))


ONE_BURST = cf32(with_bursts(60000, (20000, 2000, 100, -20)))


def test_a_thousand_of_the_shortest_bursts_are_all_caught_and_none_is_false() -> None:
    random = np.random.default_rng(2)
    starts = 2000 + 6000 * np.arange(1000) + random.integers(0, 2000, 1000)
    bins = random.integers(-500, 500, 1000)
    name = recording(6_010_000, *zip(starts, [1279] * 1000, bins, [-20] * 1000, strict=True))
    # So close under their level that only a frame which a burst fills can fire.
    save("mask.csv", b"frequency_hz,dbfs\n432M,-20.1\n434M,-20.1\n")
    done = grism("watch", name, *TUNED, "--mask", "mask.csv", "--hold-off", "1ms")
    assert "Bursts of 1.249 ms or more" in done.errors
    events = lines(done.output)
    assert [event["frequency_hz"] for event in events] == list(433e6 + 1e3 * bins)
    np.testing.assert_allclose([event["dbfs"] for event in events], -20, 0, 0.05)
    np.testing.assert_allclose([event["sample_start"] for event in events], starts, 0, 256)


def test_the_frames_that_fire_are_those_that_scipy_finds() -> None:
    samples = noise(400_000, -20, seed=5).astype("c8")
    levels = 10 * np.log10(frames(samples.astype(complex), overlap=0))
    fired = np.flatnonzero(levels.max(0) > -37)
    assert 10 < len(fired) < 100
    name = save("a.cf32", cf32(samples))
    events = watch(name, *TUNED, "--level", -37, "--overlap", 0, "--hold-off", 0)
    assert [event["sample_start"] for event in events] == list(1024 * fired)
    assert [event["frequency_hz"] for event in events] == list(
        433e6 + 1e3 * (levels.argmax(0)[fired] - 512)
    )
    np.testing.assert_allclose([event["dbfs"] for event in events], levels.max(0)[fired], 0, 0.01)


@pytest.mark.parametrize("piped", [False, True])
def test_a_capture_holds_the_original_samples_around_its_event(piped: bool) -> None:
    # The second lies across the end of a batch, and the third is cut by the end of the input.
    starts = [3000, 524_000, 2_695_000]
    data = cf32(with_bursts(2_700_000, *[(start, 3000, -200, -20) for start in starts]))
    source = ["-", "--format", "cf32"] if piped else [save("a.cf32", data)]
    flags = "--level -30 --out events --pre 5ms --post 20ms"
    events = watch(*source, *TUNED, *flags.split(), piped=data if piped else b"")
    for event, start in zip(events, starts, strict=True):
        assert start - 1024 < event["sample_start"] <= start
        meta, saved = capture(event["file"])
        first = max(event["sample_start"] - 5120, 0)
        assert (
            saved == data[8 * first : 8 * (event["sample_start"] + event["sample_count"] + 20480)]
        )
        assert meta["captures"] == [
            {"core:sample_start": 0, "core:global_index": first, "core:frequency": 433e6}
        ]
        (note,) = meta["annotations"]
        assert note["core:sample_start"] == event["sample_start"] - first
        assert note["core:freq_lower_edge"] < 432.8e6 < note["core:freq_upper_edge"]


def test_no_samples_are_read_over_those_of_a_capture_that_is_being_written() -> None:
    # The captures overlap, so they are written more slowly than the input is read.
    starts = range(100_000, 6_000_000, 450_000)
    data = cf32(with_bursts(7_000_000, *[(start, 3000, 50, -20) for start in starts]))
    flags = "--level -30 --out events --pre 0 --post 0.875 --overlap 0"
    events = watch(save("a.cf32", data), *TUNED, *flags.split())
    assert len(events) == len(starts)
    for event in events:
        first, count = event["sample_start"], event["sample_count"] + 896_000
        saved = Path(event["file"]).with_suffix(".sigmf-data").read_bytes()
        assert saved == data[8 * first : 8 * (first + count)]


def test_a_capture_from_the_first_release_still_opens() -> None:
    name = SAMPLES / "capture-1.sigmf-meta"
    assert capture(name)[0]["global"]["core:recorder"] == "grism"
    summary = spectrum(name).summary
    assert (summary["sample_rate"], summary["peak"]["frequency_hz"]) == (1.024e6, 433.1e6)


def test_no_capture_replaces_another() -> None:
    name = save("a.cf32", ONE_BURST)
    files = {watch(name, *TUNED, "--level", -30, "--out", "events")[0]["file"] for _ in range(3)}
    assert len(files) == 3
    assert len({capture(file)[1] for file in files}) == 1


def test_a_mask_slopes_between_its_points_and_ends_with_them() -> None:
    bursts = [(-300, -10), (-100, -28), (-100, -32), (100, -48), (100, -52), (300, -35)]
    name = recording(200_000, *[(30000 * i, 3000, *burst) for i, burst in enumerate(bursts)])
    save("mask.csv", b"Limits;\r\n\r\nfrequency_hz;dbfs\r\n432.8M;-20\r\n433,2M;-60\r\n")
    events = watch(name, *TUNED, "--mask", "mask.csv")
    assert [(e["frequency_hz"], round(e["dbfs"])) for e in events] == [
        (432.9e6, -28),
        (433.1e6, -48),
    ]


def test_a_learned_mask_ignores_what_was_there_and_can_be_used_again() -> None:
    name = recording(400_000, (0, 400_000, 50, -10), (300_000, 2000, -70, -50))
    (event,) = watch(name, *TUNED, "--learn", 0.2, "--save-mask", "mask.csv")
    assert (event["frequency_hz"], round(event["dbfs"])) == (432.93e6, -50)
    assert watch(name, *TUNED, "--mask", "mask.csv") == [event]


def test_density_fires_on_what_stays_in_the_region() -> None:
    brief, elsewhere, stays = (0, 2000, 0, -40), (50000, 30000, 200, -40), (100_000, 30000, 0, -40)
    name = recording(150_000, brief, elsewhere, stays)
    flags = "--region 432.9M:433.1M,-45:-35 --density 50 --within 20ms"
    (event,) = watch(name, *TUNED, *flags.split())
    assert event["sample_start"] == pytest.approx(100_000, abs=1024)


@pytest.mark.parametrize("piped", [False, True])
def test_a_density_event_starts_with_the_first_frame_that_counted(piped: bool) -> None:
    # It fires in the batch after the one in which it begins.
    data = cf32(with_bursts(700_000, (520_000, 30000, 0, -40)))
    source = ["-", "--format", "cf32"] if piped else [save("a.cf32", data)]
    flags = "--region 432.9M:433.1M,-45:-35 --pre 0 --post 0 --out events"
    (event,) = watch(*source, *TUNED, *flags.split(), piped=data if piped else b"")
    start, count = event["sample_start"], event["sample_count"]
    assert 520_000 - 1024 < start <= 520_000
    assert capture(event["file"])[1] == data[8 * start : 8 * (start + count)]


def test_every_region_and_every_mask_counts() -> None:
    bursts = (20000, 20000, -200, -40), (200_000, 20000, 0, -20), (400_000, 20000, 200, -20)
    name = recording(500_000, *bursts)
    regions = ["--region", "432.7M:432.9M,-45:-35", "--region", "433.1M:433.3M,-25:-15"]
    save("low.csv", b"432.7M,-45\n432.9M,-45\n")
    save("high.csv", b"433.1M,-25\n433.3M,-25\n")
    for trigger in regions, ["--mask", "low.csv", "--mask", "high.csv"]:
        assert [e["frequency_hz"] for e in watch(name, *TUNED, *trigger)] == [432.8e6, 433.2e6]
    done = grism("watch", name, *TUNED, "--level", -45, "--level", -25)
    assert "--level is given 2 times, and only the last counts: -25" in done.errors


@pytest.mark.parametrize(
    "trigger", ["--learn 0.2 --margin 8", "--level -60", "--region 432.6M:433.4M,-60:0 --density 1"]
)
def test_a_carrier_that_stays_hides_nothing_and_its_bins_come_back(trigger: str) -> None:
    second = 1_024_000
    # The first burst comes just after the carrier's event is cut, and the last where it was.
    starts = [int(seconds * second) for seconds in (0.85, 1.2, 1.6, 2.05)]
    bursts = zip(starts, [3000] * 4, [150, 150, -300, 100], [-10] * 4, strict=True)
    name = recording(2_200_000, (int(0.3 * second), int(1.7 * second), 100, -50), *bursts)
    done = grism("watch", name, *TUNED, *trigger.split(), "--longest", 0.5)
    carrier, *events = lines(done.output)
    assert carrier["sample_count"] == pytest.approx(second / 2, abs=256)
    assert [event["frequency_hz"] for event in events] == [433.15e6, 433.15e6, 432.7e6, 433.1e6]
    np.testing.assert_allclose([event["sample_start"] for event in events], starts, 0, 1024)
    (band,) = re.findall(r"\((\d+) to (\d+) Hz\) are set aside", done.errors)
    assert 433.09e6 < int(band[0]) < 433.1e6 < int(band[1]) < 433.11e6


def test_one_carrier_comes_back_while_another_stays_aside() -> None:
    carriers = (0, 2_000_000, 100, -40), (0, 700_000, -100, -40)
    name = recording(2_000_000, *carriers, (1_500_000, 3000, -100, -20))
    events = watch(name, *TUNED, "--level", -50, "--longest", 0.3)
    assert [round(event["sample_start"], -4) for event in events] == [0, 1_500_000]


def test_bursts_that_each_outlast_the_longest_are_all_caught() -> None:
    starts = range(20000, 600_000, 50000)
    name = recording(650_000, *[(start, 20000, 100, -20) for start in starts])
    events = watch(name, *TUNED, "--level", -30, "--longest", "10ms")
    np.testing.assert_allclose([event["sample_start"] for event in events], starts, 0, 1024)


def test_a_trigger_that_cannot_fire_is_announced() -> None:
    captures = [{"sample_start": 0, "frequency": 100e6}, {"sample_start": 20000, "frequency": 2e8}]
    name = save_sigmf(QUIET, sample_rate=1e6, captures=captures)
    assert "the mask lies outside the band" in grism("watch", name, "--learn", "5ms").errors
    done = grism("watch", name, "--region", "100M:100.1M,-20:0")
    assert "from 199499511.7 to 200499511.7 Hz, a region lies outside the band" in done.errors
    done = grism("watch", save("a.cu8", cu8(noise(5000))), *TUNED, "--level", 30)
    assert "above full scale" in done.errors


def test_bad_frames_and_clipping_get_the_warnings_of_spectrum() -> None:
    spoiled = noise(40000)
    spoiled[9000] = np.nan
    clipped = cu8(np.clip(noise(40000, 0).view(float), -127.5 / 128, 127.5 / 128).view(complex))
    for name in save("a.cf32", cf32(spoiled)), save("a.cu8", clipped):
        (warning,) = spectrum(name, *TUNED).warnings.splitlines()
        assert warning in grism("watch", name, *TUNED, "--level", 3).errors.splitlines()
    name = save("a.cf32", cf32(spoiled * np.nan))
    for trigger in "--level", "--learn":
        assert "every frame holds NaN" in grism("watch", name, *TUNED, trigger, 1, status=1).errors


def test_a_stream_is_warned_of_while_it_runs() -> None:
    with running(*PIPE) as process:
        process.stdin.write(QUIET + cf32(np.full(10, np.nan)) + QUIET)
        eventually(lambda: "frames hold NaN" in text_of("errors.txt"))


def test_swapped_samples_trigger_and_are_saved_the_right_way_round() -> None:
    name = save("a.cf32", np.frombuffer(ONE_BURST, "<f4").reshape(-1, 2)[:, ::-1].tobytes())
    (event,) = watch(name, *TUNED, "--swap-iq", "--level", -30, "--out", "events")
    assert event["frequency_hz"] == 433.1e6
    assert capture(event["file"])[1] in ONE_BURST


def test_a_capture_keeps_the_time_and_the_hardware_of_its_source() -> None:
    first = {"sample_start": 0, "frequency": 433e6, "datetime": "2020-02-29T23:59:59.995Z"}
    name = save_sigmf(ONE_BURST, sample_rate=1e6, hw='USRP "B210"', captures=[first])
    (event,) = watch(name, "--level", -30, "--out", "events")
    assert event["file"].startswith("events/event-20200301T000000Z-")
    meta = capture(event["file"])[0]
    assert meta["global"]["core:hw"] == 'USRP "B210"'
    microseconds = meta["captures"][0]["core:global_index"] - 5000
    assert meta["captures"][0]["core:datetime"] == f"2020-03-01T00:00:00.{microseconds:06}Z"


def test_a_capture_from_a_radio_names_its_device_gain_and_antenna() -> None:
    flags = "driver=lime -g 21 --level -200 --duration 0.05 --out events"
    meta = capture(watch(*flags.split(), **RADIO)[0]["file"])[0]
    assert meta["global"]["core:hw"] == "Test radio 00000001, gain 21 dB, antenna RX1"


@pytest.mark.parametrize("hold_off, count", [("2ms", 3), ("20ms", 1)])
def test_bursts_closer_than_the_hold_off_are_one_event(hold_off: str, count: int) -> None:
    name = recording(50000, *[(10000 * i, 2000, 9, -20) for i in (1, 2, 3)])
    assert len(watch(name, *TUNED, "--level", -30, "--hold-off", hold_off)) == count


def test_a_retune_ends_a_capture_and_moves_the_next_event() -> None:
    captures = [{"sample_start": 0, "frequency": 100e6}, {"sample_start": 5000, "frequency": 2e8}]
    data = cf32(tone(10000, 0.25))
    name = save_sigmf(data, sample_rate=1e6, captures=captures)
    events = watch(name, "--level", -3, "--out", "events")
    assert [(e["sample_start"], e["frequency_hz"]) for e in events] == [
        (0, 100.25e6),
        (5000, 200.25e6),
    ]
    assert [capture(event["file"])[1] for event in events] == [data[:40000], data[40000:]]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
def test_a_signal_during_a_write_leaves_finished_captures_whole(number: int) -> None:
    with running(*PIPE) as process:
        process.stdin.write(ONE_BURST + cf32(tone(20000, 0.1, -20)))
        first = lines(process.stdout.readline())[0]
        eventually(lambda: [part for part in Path("events").glob("*.part") if part.stat().st_size])
        process.send_signal(number)
        later = lines(process.stdout.read())
        status = process.wait()
    assert capture(first["file"])[1] in ONE_BURST
    assert len(list(Path("events").glob("*.sigmf-meta"))) == 1 + len(later)
    if number == signal.SIGKILL:
        assert "is an unfinished capture" in grism(*PIPE, piped=QUIET).errors
    else:
        assert status == 0
        assert capture(later[0]["file"])[1]
        assert "ends early" in text_of("errors.txt")
        assert not list(Path("events").glob("*.part"))


def test_a_full_disk_loses_only_what_does_not_fit_and_says_so() -> None:
    with running(*PIPE) as process:
        process.stdin.write(ONE_BURST)
        events = lines(process.stdout.readline())
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (400_000, 400_000))
        events += lines(process.communicate(cf32(tone(100_000, 0.1, -20)) + ONE_BURST)[0])
    assert process.returncode == 1
    assert [event["file"] is None for event in events] == [False, True, False]
    assert capture(events[0]["file"])[1] and capture(events[2]["file"])[1]
    assert len(list(Path("events").iterdir())) == 4
    assert f"the event at sample {events[1]['sample_start']} is lost" in text_of("errors.txt")
    assert "1 of 3 events could not be saved" in text_of("errors.txt")


def test_a_closed_pipe_ends_the_watch_with_its_captures_whole() -> None:
    with running(*PIPE) as process:
        process.stdout.close()
        process.stdin.write(ONE_BURST[: 320_000 + 8 * 1000])
        assert process.wait() == 1
    assert "cannot write the events" in text_of("errors.txt")
    (meta,) = Path("events").glob("*.sigmf-meta")
    assert capture(meta)[1] in ONE_BURST


@pytest.mark.parametrize(
    "line, status, cause",
    [
        ("-s 1M", 2, "choose a trigger"),
        ("-s 1M --level -3 --learn 1", 2, "choose one of"),
        ("-s 1M --level -3 --pre -1", 2, "--pre"),
        ("-s 1M --level -3 --pre 1h", 1, "1 GiB"),
        ("-s 1M --region 1M:2M", 2, "not a region"),
        ("-s 1M --region 0:1k,-9:0 --region 1M:2M,-9:0", 1, "the region is from 1 MHz to 2 MHz"),
        ("--level -3", 1, "pass -s"),
        ("-s 1M --mask mask.csv", 1, "pass -f to give its centre"),
        ("-s 1M --mask bad.csv", 1, 'bad.csv, line 2: "loud" is not a level'),
        ("-s 1M --mask none.csv", 1, "No such file"),
        ("-s 1M --level -3 --out mask.csv", 1, "cannot save in mask.csv"),
        ("-s 1M --learn 5", 1, "ended before the 5 s of --learn"),
        ("-s 1M --learn 1ms --save-mask a.cf32", 2, "is the input"),
    ],
)
def test_refusal(line: str, status: int, cause: str) -> None:
    save("mask.csv", b"433M,-40\n434M,-40\n")
    save("bad.csv", b"433M,-40\n434M,loud\n")
    done = grism("watch", save("a.cf32", QUIET), *line.split(), status=status)
    assert cause in done.errors
    assert done.output == b""
