"""What grism bench reports, not how fast anything is."""

import json

from program import grism, long


def test_a_case_is_batched_and_timed_beside_a_copy() -> None:
    result = json.loads(grism("bench", "C2C, f32, 8", "--device", "cpu", "--json").output)
    (row,) = result["transforms"]
    assert (row["case"], row["batch"]) == ("c2c f32 8", (16 << 20) // 64)
    assert row["seconds"] > 0 and row["copy_seconds"] > 0
    assert result["analyser"] is None


def test_an_unreadable_case_is_wrong_usage() -> None:
    outcome = grism("bench", "c2c f32 0", status=2)
    assert "c2c f32 0" in outcome.errors and outcome.output == b""


@long
def test_without_cases_it_times_the_analyser_too() -> None:
    result = json.loads(grism("bench", "--json").output)
    assert len(result["transforms"]) == 7
    assert len(result["analyser"]) == 3 and min(result["analyser"].values()) > 0
