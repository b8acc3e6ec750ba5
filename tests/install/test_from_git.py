"""Builds of the last commit, from a clone that is then deleted. Each compiles the library anew."""

import os
import re
import shutil
import sys

import pytest
from steps import SOURCE, build_consumer, check_consumer, check_program, run

pytestmark = pytest.mark.skipif(not os.environ.get("GRISM_LONG_TESTS"), reason="./check --long")


@pytest.fixture
def clone(tmp_path):
    run("git", "clone", SOURCE, tmp_path / "clone")
    return tmp_path / "clone"


def test_fetch_content(clone, tmp_path):
    commit = run("git", "rev-parse", "HEAD", cwd=clone).strip()
    program = build_consumer(tmp_path, f"-DGRISM_URL={clone.as_uri()}", f"-DGRISM_TAG={commit}")
    shutil.rmtree(clone)
    check_consumer(program)
    run("cmake", "--install", program.parent, "--prefix", tmp_path / "prefix")
    assert not (tmp_path / "prefix").exists()


def test_a_server_build_runs_with_the_checkout_gone(clone, tmp_path):
    off = [f"-DGRISM_{part}=OFF" for part in ("WINDOW", "TESTS", "EXAMPLES")]
    run("cmake", "--preset", "default", *off, cwd=clone)
    run("cmake", "--build", clone / "build", "--parallel", os.cpu_count())
    run("cmake", "--install", clone / "build", "--prefix", tmp_path / "prefix")
    shutil.rmtree(clone)
    check_program(tmp_path / "prefix/bin/grism", tmp_path)
    check_consumer(build_consumer(tmp_path, f"-DCMAKE_PREFIX_PATH={tmp_path / 'prefix'}"))


def check_package(folder, requirement):
    run(sys.executable, "-m", "venv", folder / "clean")
    run(folder / "clean/bin/pip", "install", requirement, PYTHONPATH="")
    shutil.rmtree(folder / "clone")
    code = "import grism; print(grism.fft.fft([1, 2]).real, grism.spectrum('demo').png()[1:4])"
    assert run(folder / "clean/bin/python", "-Ic", code, cwd=folder) == "[ 3. -1.] b'PNG'\n"
    (module,) = (folder / "clean").rglob("grism/_native*.so")
    assert (module.parent / "py.typed").exists() and (module.parent / "_native.pyi").exists()
    assert not re.search("glfw|epoxy|imgui|gnuradio|tiff", run("readelf", "--dynamic", module))


def test_pip_installs_a_wheel(clone, tmp_path):
    run(sys.executable, "-m", "venv", tmp_path / "builder")
    run(tmp_path / "builder/bin/pip", "wheel", "--no-deps", "--wheel-dir", tmp_path, clone)
    (wheel,) = tmp_path.glob("grism-*.whl")
    check_package(tmp_path, f"{wheel}[dask]")
    run(tmp_path / "clean/bin/python", "-Ic", "import grism.dask, distributed")


def test_pip_installs_from_a_git_url(clone, tmp_path):
    check_package(tmp_path, f"git+{clone.as_uri()}")
