"""What grism tune stores and keeps, not how fast anything is."""

import json
from pathlib import Path

import pytest
from program import Outcome, grism

FILE = Path("config/grism/tuning.tsv")
OTHER_DEVICE = "Other GPU (Other platform)\tpasses for forward f32 4096 along-along\t64 then 64\n"


def tune(*words: object, status: int = 0) -> Outcome:
    config = str(Path("config").resolve())
    return grism("tune", *words, "--batch", 64, status=status, XDG_CONFIG_HOME=config)


def store(text: str) -> None:
    FILE.parent.mkdir(parents=True)
    FILE.write_bytes(text.encode())


def test_winners_are_stored_beside_those_of_other_devices() -> None:
    store(("\ufeffgrism tuning 1\n\n" + OTHER_DEVICE).replace("\n", "\r\n"))
    result = json.loads(tune(8, "--candidates", 2, "--json").output)
    (case,) = result["transforms"]
    assert case["plans"] >= 2 and case["rejected"] == 0
    assert case["tuned_seconds"] <= case["default_seconds"]

    header, *lines = FILE.read_text().splitlines(keepends=True)
    assert header == "grism tuning 1\n" and OTHER_DEVICE in lines
    questions = [line.split("\t")[1] for line in lines if line.startswith(result["device"])]
    assert "kernel for forward f32 8 along-along" in questions


@pytest.mark.parametrize("text", ["grism tuning 2\n" + OTHER_DEVICE, "grism tuning 1\nhalf a li"])
def test_a_later_or_damaged_file_is_refused_and_left_whole(text: str) -> None:
    store(text)
    assert "tuning.tsv is damaged or from a later Grism" in tune(8, status=1).errors
    assert FILE.read_text() == text


def test_an_unreadable_shape_is_wrong_usage_and_stores_nothing() -> None:
    assert "12y4" in tune("12y4", status=2).errors
    assert not FILE.exists()
