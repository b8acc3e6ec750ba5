"""Choosing a device, surviving its faults, and the cache of compiled programs."""

import json
from pathlib import Path

import pytest
from program import STANDIN, assert_traces, cf32, frames, grism, noise, save, spectrum

SAMPLES = noise(200)


def analyse(**variables: str) -> list[str]:
    """Checks the result, and returns the OpenCL calls that it took."""
    log = Path("calls.txt")
    log.unlink(missing_ok=True)
    layer = {"OPENCL_LAYERS": str(STANDIN), "STANDIN_LOG": str(log)}
    result = spectrum(save("a.cf32", cf32(SAMPLES)), "--fft-size", 16, **layer, **variables)
    assert_traces(result, frames(SAMPLES, size=16))
    if not log.exists():
        pytest.skip("this OpenCL loader knows no layers")
    return log.read_text().split()


def test_any_listed_device_can_be_chosen_and_is_named() -> None:
    # PoCL's two drivers stand in for two devices.
    two = {"POCL_DEVICES": "basic pthread"}
    devices = json.loads(grism("devices", "--json", **two).output)["devices"]
    assert sum(device["selected"] for device in devices) == 1
    for device in devices:
        for words, variables in [
            (["--device", device["index"]], {"GRISM_DEVICE": "overruled"}),
            ([], {"GRISM_DEVICE": device["name"].upper()}),
        ]:
            listed = json.loads(grism("devices", "--json", *words, **two, **variables).output)
            assert [one["name"] for one in listed["devices"] if one["selected"]] == [device["name"]]
    result = spectrum(save("a.cf32", cf32(SAMPLES)), "--fft-size", 16, "--device", 0)
    assert (
        result.summary["device"]
        == json.loads(grism("devices", "--json").output)["devices"][0]["name"]
    )


def test_no_platform_is_explained() -> None:
    done = grism(
        "spectrum", "demo", status=1, OCL_ICD_VENDORS=str(Path.cwd()), OCL_ICD_FILENAMES=""
    )
    assert "no OpenCL device was found; install" in done.errors


def test_the_analysis_needs_no_image_support() -> None:
    assert not [call for call in analyse() if "Image" in call]


@pytest.mark.parametrize("call", ["clCreateContext", "clCreateBuffer", "clEnqueueNDRangeKernel"])
def test_a_failed_call_is_named_and_nothing_is_written(call: str) -> None:
    assert call in analyse()
    fault = {"OPENCL_LAYERS": str(STANDIN), "STANDIN_FAIL": f"{call} 1 -5"}
    done = grism("spectrum", "a.cf32", "--fft-size", 16, "--csv", "new.csv", status=1, **fault)
    assert "CL_OUT_OF_RESOURCES" in done.errors
    assert not Path("new.csv").exists()


def test_the_cache_saves_compiling_and_damage_to_it_costs_only_time() -> None:
    cache = {"XDG_CACHE_HOME": str(Path.cwd())}
    compiling = "clCreateProgramWithSource"
    assert compiling in analyse(**cache)
    assert compiling not in analyse(**cache)
    for entry in Path("grism/programs").iterdir():
        entry.write_bytes(entry.read_bytes()[:-100] + b"\xa5" * 100)
    assert compiling in analyse(**cache)
    Path("grism/programs").rename("gone")
    save("grism/programs", b"a file where the folder should be")
    assert compiling in analyse(**cache)
