"""Debian's own binaries with only LD_LIBRARY_PATH changed, and programs built from source."""

import os
import re
import subprocess
import sys
from pathlib import Path

import library
import pytest
from library import FOLDER, LONG

CONSUMER = Path(__file__).parent / "consumer"


def output_of(*command, cwd=None, **variables):
    environment = os.environ | {name: str(value) for name, value in variables.items()}
    result = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def output_on_grism(scratch, *command, folder=FOLDER):
    """The dynamic loader's own log proves which library ran."""
    log = {"LD_DEBUG": "libs", "LD_DEBUG_OUTPUT": scratch / "loader"}
    output = output_of(*command, cwd=scratch, LD_LIBRARY_PATH=folder, **log)
    loader = "".join(file.read_text() for file in scratch.glob("loader.*"))
    assert set(re.findall(r"calling init: (.*)/libclFFT", loader)) == {str(folder)}
    return output


def test_gpyffts_own_tests_pass(tmp_path):
    command = sys.executable, "-m", "pytest", "-p", "no:cacheprovider", "--pyargs", "gpyfft.test"
    assert " 13 passed" in output_on_grism(tmp_path, *command)


CLIENT_RUNS = [
    "-x 1000 -b 3",
    "-x 12 -y 10 --double -o --inLayout 2 --outLayout 1 --inv",
    "-x 4 -y 6 -z 5 --inLayout 5 --outLayout 3",
    "-x 34 -o --inLayout 4 --outLayout 5",
]
if LONG:
    CLIENT_RUNS += [
        f"{shape} -b 2 --inLayout {layouts} {precision}"
        for shape in ("-x 1000", "-x 16 -y 12", "-x 4 -y 6 -z 5")
        for layouts in (
            *(f"{pair[0]} --outLayout {pair[1]}" for pair in ("11", "22", "53", "35")),
            *(f"{pair[0]} --outLayout {pair[1]} -o" for pair in ("12", "21", "54", "45")),
        )
        for precision in ("", "--double --inv")
    ]


@pytest.mark.parametrize("options", CLIENT_RUNS)
def test_the_clfft_client_passes(tmp_path, options):
    assert "PASS" in output_on_grism(tmp_path, "clFFT-client", "-c", *options.split())


def test_it_exports_clffts_functions_and_three_more():
    def exports(loaded):
        listing = output_of("nm", "--dynamic", "--defined-only", "-j", loaded._name)
        return set(listing.split())

    theirs = {name for name in exports(library.debians()) if name.startswith("clfft")}
    assert len(theirs) == 34
    added = {"clfftInitSetupData", "clfftSetPlanOffsetIn", "clfftSetPlanOffsetOut"}
    assert exports(library.ours()) == theirs | added


@pytest.fixture
def moved(tmp_path):
    """Installs the library, which must keep to a folder of its own, and then moves it."""
    prefix = tmp_path / "prefix"
    output_of("cmake", "--install", FOLDER.parents[1], "--component", "clfft", "--prefix", prefix)
    (folder,) = prefix.glob("*/*")
    assert folder.name == "grism"
    return folder.rename(tmp_path / "moved")


def test_a_c_program_builds_unoptimised_with_pkg_config(tmp_path, moved):
    flags = output_of(
        "pkg-config", "--cflags", "--libs", "clFFT", PKG_CONFIG_PATH=moved / "pkgconfig"
    )
    strict = "-std=c89", "-O0", "-Wall", "-Wextra", "-Werror"
    output_of("cc", *strict, CONSUMER / "main.c", *flags.split(), "-lOpenCL", cwd=tmp_path)
    assert output_on_grism(tmp_path, "./a.out", folder=moved) == "2.12.2 handle 1 bin 36\n"
    assert "kernel" in (tmp_path / "clfft.kernel.1.cl").read_text()


def test_a_cmake_project_finds_the_package(tmp_path, moved):
    output_of("cmake", "-GNinja", CONSUMER, f"-DclFFT_DIR={moved}/cmake/clFFT", cwd=tmp_path)
    output_of("cmake", "--build", tmp_path)
    assert output_of("./consumer", cwd=tmp_path) == "2.12.2 handle 1 bin 36\n"


def test_every_constant_has_clffts_value(tmp_path):
    header = re.sub(r"/\*.*?\*/", "", (FOLDER / "include/clFFT.h").read_text(), flags=re.S)
    names = set(re.findall(r"\b(?:CLFFT_\w{2,}|END[A-Z]+|P[A-Z]+CALLBACK)\b", header))
    names |= {"sizeof(clfftSetupData)", "clfftVersionMinor", "clAmdFftVersionMajor"}
    prints = "".join(f'printf("{name} %d\\n", (int){name});' for name in sorted(names))
    (tmp_path / "values.c").write_text(
        f"#include <stdio.h>\n#include <clAmdFft.h>\nint main(void) {{ {prints} }}"
    )
    values = []
    for include in ([f"-I{FOLDER}/include"], []):
        output_of("cc", "-O2", *include, "values.c", "-l:libclFFT.so.2", cwd=tmp_path)
        values.append(output_of("./a.out", cwd=tmp_path))
    assert values[0] == values[1] and len(names) > 80
