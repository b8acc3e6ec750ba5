"""SoapySDR's real loader with a module of our own, and an rtl_tcp server of our own."""

import signal
import socket
import time
from pathlib import Path

import numpy as np
import pytest
from program import cf32, grism, save, spectrum, tone

from live import RADIO, RtlTcp, capture, eventually, lines, running, text_of, watch

BRIEFLY = ["--duration", "50ms"]


def settings() -> dict[str, str]:
    return dict(line.split() for line in text_of("radio.log").splitlines())


@pytest.mark.parametrize("native, name", [("CS16", "ci16_le"), ("CS8", "ci8"), ("CF32", "cf32_le")])
def test_a_radio_gives_its_own_format_at_the_right_level(native: str, name: str) -> None:
    summary = spectrum(f"soapy=0,driver=rtlsdr,native={native}", *BRIEFLY, **RADIO).summary
    assert (summary["format"], settings()["format"]) == (name, native)
    assert summary["peak"] == {"frequency_hz": 100.2e6, "dbfs": pytest.approx(-20, abs=0.05)}


def test_the_flags_of_osmocom_fft_reach_the_radio() -> None:
    flags = "-f 100.1e6 -s 2.048M -g 20 -G LNA:16,vga:6 -A rx2 -c -3.5"
    summary = spectrum("-a", "rtl=1,bias=1", *flags.split(), *BRIEFLY, **RADIO).summary
    assert summary["peak"]["frequency_hz"] == 100.2e6
    assert settings() == {
        **{"serial": "00000002", "biastee": "true", "frequency": "100100000", "rate": "2048000"},
        **{"gain": "20", "LNA": "16", "VGA": "6", "antenna": "RX2", "ppm": "-3.5"},
        "format": "CS16",
    }


@pytest.mark.parametrize(
    "device, serial", [("", 1), ("rtl", 1), ("RTL=00000002", 2), ("serial=00000002", 2)]
)
def test_a_device_string_chooses_the_radio(device: str, serial: int) -> None:
    assert spectrum("-a", device, *BRIEFLY, **RADIO).summary["input"] == f"Test radio {serial:08}"


@pytest.mark.parametrize(
    "line, status, cause",
    [
        ("hackrf=0", 1, "is the SoapySDR module for hackrf installed"),
        ("rtl=2", 1, "only 2 found"),
        ("rtl=0 -f 5G", 1, "frequency in hertz is from 1000000 to 2000000000"),
        ("rtl=0 -A TX", 1, 'no antenna "TX"; it has RX1, RX2'),
        ("rtl=0 -G LNA", 2, "such as LNA:16"),
        ("rtl=0,bias=maybe", 1, "must be true or false"),
        ("rtl=0 --format cu8", 1, "leave out --format"),
        ("demo -a rtl=0", 2, "not both"),
        ("file=a.bin,rate=fast", 1, "not a number"),
    ],
)
def test_refusal(line: str, status: int, cause: str) -> None:
    assert cause in grism("spectrum", *line.split(), *BRIEFLY, status=status, **RADIO).errors


def test_a_file_device_is_cf32_with_its_own_rate_and_centre() -> None:
    save("my capture.bin", cf32(tone(2048, 0.25)))
    summary = spectrum("-a", "file='my capture.bin',rate=2e6,freq=100e6,repeat=false").summary
    assert summary["peak"]["frequency_hz"] == 100.5e6


@pytest.mark.parametrize(
    "item, told", [("", "5000 samples dropped in 1 gap"), (",untimed", "1 gap of unknown length")]
)
def test_an_overrun_is_counted_and_no_frame_spans_it(item: str, told: str) -> None:
    # The jump in phase would splatter far above this mask.
    save("mask.csv", b"99.5M,-60\n100.1M,-60\n")
    done = grism("watch", f"rtl=0,overrun_at=20001{item}", "--mask", "mask.csv", *BRIEFLY, **RADIO)
    assert done.output == b""
    assert told in done.errors


def test_a_lost_radio_is_reported_and_found_again() -> None:
    with running("watch", "rtl=0", "-g", 7, "--level", -30, "--longest", "5ms") as process:
        first = lines(process.stdout.readline())[0]
        Path("unplugged").touch()
        eventually(lambda: "lost Test radio" in text_of("errors.txt"))
        Path("radio.log").unlink()
        Path("unplugged").unlink()
        second = lines(process.stdout.readline())[0]
        process.send_signal(signal.SIGINT)
        assert process.wait() == 0
    assert second["sample_start"] > first["sample_start"]
    assert "is back" in text_of("errors.txt")
    assert settings()["gain"] == "7"


def test_i_and_q_never_swap_however_rtl_tcp_splits_them() -> None:
    def in_pieces(client: socket.socket) -> None:
        data = RtlTcp.GREETING + 100 * RtlTcp.BLOCK
        cuts = np.cumsum([0, 5, 7, 1, 1, 1, *np.random.default_rng(1).integers(1, 9000, 300)])
        for start, end in zip(cuts, cuts[1:], strict=False):
            client.sendall(data[start:end])
            # A stall in mid-sample, longer than any one read waits.
            time.sleep(0.3 if end == 13 else 0.003)

    server = RtlTcp(in_pieces)
    flags = "-f 433.92M -s 1.024M -g 19.7 -c -12 --level -10 --duration 0.3 --out events"
    (event,) = watch(server.device, *flags.split())
    assert event["frequency_hz"] == 433.92e6 + 128e3
    assert capture(event["file"])[1] == (100 * RtlTcp.BLOCK)[: 2 * 307200]
    assert server.commands == [[(2, 1024000), (5, -12), (1, 433920000), (3, 1), (4, 197)]]


@pytest.mark.parametrize("hangs, cause", [(False, "closed the connection"), (True, "sent nothing")])
def test_a_lost_connection_is_reported_and_made_again(hangs: bool, cause: str) -> None:
    def fails(client: socket.socket) -> None:
        RtlTcp.stream(client, 20)
        client.sendall(RtlTcp.BLOCK[:1])
        if hangs:
            eventually(lambda: "lost" in text_of("errors.txt"))

    server = RtlTcp(fails, RtlTcp.stream)
    with running("watch", server.device, "--level", -10, *BRIEFLY) as process:
        events = lines(process.stdout.read())
        assert process.wait() == 0
    assert [event["frequency_hz"] for event in events] == [100.256e6] * 2
    assert server.commands[0] == server.commands[1]
    assert all(part in text_of("errors.txt") for part in (cause, "is back", "1 gap"))


def test_what_is_not_an_rtl_tcp_server_is_named() -> None:
    server = RtlTcp(lambda client: client.sendall(b"HTTP/1.1 400 Bad Request"))
    assert "is not an rtl_tcp server" in grism("spectrum", server.device, status=1).errors
    assert "900001 to 3200000" in grism("spectrum", server.device, "-s", "10M", status=1).errors
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        device = f"rtl_tcp=127.0.0.1:{deaf.getsockname()[1]}"
        assert "Connection refused" in grism("spectrum", device, status=1).errors
