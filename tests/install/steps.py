"""What a user types to build against Grism."""

import os
import shutil
import subprocess
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]


def run(*command, cwd=None, **environment):
    done = subprocess.run(
        list(map(str, command)),
        cwd=cwd,
        env={**os.environ, **{name: str(value) for name, value in environment.items()}},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def build_consumer(folder, *options):
    shutil.copytree(SOURCE / "tests/install/consumer", folder / "consumer")
    run("cmake", "-S", "consumer", "-B", "consumer/build", "-GNinja", *options, cwd=folder)
    run("cmake", "--build", folder / "consumer/build", "--parallel", os.cpu_count())
    return folder / "consumer/build/consumer"


def check_consumer(program, **environment):
    bins, error = run(program, **environment).splitlines()
    assert bins.split() == ["10", "0", "-2", "2", "-2", "0"]
    assert "output buffer holds 16 bytes" in error


def check_program(program, folder):
    assert "Peak" in run(program, "spectrum", "demo", "-o", "demo.png", cwd=folder)
    assert (folder / "demo.png").read_bytes().startswith(b"\x89PNG")
