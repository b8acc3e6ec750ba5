"""The image commands when the disk, a pipe or the user lets them down."""

import os
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from program import PROGRAM, STANDIN, grism, save

GREY = ["--from", "gray", "--size", "5x3"]
COMMANDS = pytest.mark.parametrize(
    "words",
    [["convert", "a.raw", *GREY], ["convolve", "a.npy", "disk:0", "-o"]],
    ids=["convert", "convolve"],
)


@pytest.fixture(autouse=True)
def inputs(in_empty_folder: None) -> None:
    save("a.raw", bytes(range(30)))
    np.save("a.npy", np.ones((9, 13), "u1"))


def start(*words: str, **streams: object) -> subprocess.Popen:
    return subprocess.Popen([PROGRAM, *words], stderr=subprocess.PIPE, **streams)


def wait_for_bytes(process: subprocess.Popen, count: int) -> None:
    while sum(part.stat().st_size for part in Path().glob("*.part")) < count:
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.02)


@COMMANDS
def test_a_full_disk_is_named_and_the_old_file_stays(words: list[str]) -> None:
    name = save("old.raw" if words[0] == "convert" else "old.tif", b"earlier")
    disk = {"LD_PRELOAD": str(STANDIN.with_name("libgrism_bad_disk.so")), "BAD_DISK": "full"}
    assert f"cannot write {name}: No space left" in grism(*words, name, status=1, **disk).errors
    assert Path(name).read_bytes() == b"earlier"
    assert sorted(os.listdir()) == ["a.npy", "a.raw", name]


@COMMANDS
def test_a_closed_pipe_is_a_failure(words: list[str]) -> None:
    reader, writer = os.pipe()
    os.close(reader)
    with start(*words, "-", stdout=writer) as process:
        os.close(writer)
        errors = process.stderr.read()
    assert process.returncode == -signal.SIGPIPE or b"Broken pipe" in errors
    assert process.returncode != 0


@pytest.mark.parametrize(
    "words",
    [
        ["convert", "a.npy", "link.npy", *GREY],
        ["convert", "-", "a.npy", *GREY],
        ["convolve", "a.npy", "disk:1", "-o", "./a.npy"],
        ["deconvolve", "absent.npy", "a.npy", "-o", "link.npy"],
    ],
)
def test_an_output_that_is_an_input_is_refused(words: list[str]) -> None:
    os.symlink("a.npy", "link.npy")
    before = Path("a.npy").read_bytes()
    with open("a.npy", "rb") as file, start(*words, stdin=file) as process:
        assert b"is the input" in process.stderr.read()
    assert (process.returncode, Path("a.npy").read_bytes()) == (2, before)


def test_an_interrupt_keeps_a_pipes_whole_frames() -> None:
    with start("convert", "-", "b.raw", *GREY, stdin=subprocess.PIPE) as process:
        process.stdin.write(bytes(range(37)))
        process.stdin.flush()
        wait_for_bytes(process, 2 * 15 * 4)
        process.send_signal(signal.SIGINT)
        process.stdin.close()
        assert process.wait(60) == 0, process.stderr.read()
    assert Path("b.raw").read_bytes()[::4] == bytes(range(30))


def test_an_interrupt_leaves_nothing_of_a_files_result() -> None:
    os.truncate("a.raw", 15 << 36)
    with start("convert", "a.raw", "b.raw", *GREY, "--stride", str(15 << 8)) as process:
        wait_for_bytes(process, 1 << 20)
        process.send_signal(signal.SIGINT)
        assert b"stopped after" in process.stderr.read()
    assert (process.returncode, sorted(os.listdir())) == (1, ["a.npy", "a.raw"])
