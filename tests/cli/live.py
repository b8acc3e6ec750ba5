"""Helpers for commands that keep running: processes, radios and captures."""

import json
import os
import socket
import struct
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
from program import PROGRAM, ROOT, grism, tone

BUILD = PROGRAM.parents[1]
SAMPLES = ROOT / "tests/cli/samples"
# No module but the test's own is loaded, so no real radio is touched.
RADIO = {
    "SOAPY_SDR_ROOT": str(BUILD / "lib/test_radio"),
    "SOAPY_SDR_PLUGIN_PATH": str(BUILD / "lib/test_radio"),
}
sys.path.append(str(ROOT / "build/python-packages"))


def eventually(holds: Callable[[], Any], report: Callable[[], object] = str) -> Any:
    deadline = time.monotonic() + 120
    while not (result := holds()):
        assert time.monotonic() < deadline, report()
        time.sleep(0.03)
    return result


def text_of(name: str) -> str:
    return Path(name).read_text() if Path(name).exists() else ""


def lines(output: bytes | str) -> list[dict[str, Any]]:
    return [json.loads(line) for line in output.splitlines()]


def watch(*words: object, **options: Any) -> list[dict[str, Any]]:
    return lines(grism("watch", *words, **options).output)


@contextmanager
def running(*words: object, env: dict[str, str] = RADIO, **options: Any) -> Iterator[Any]:
    """Its errors go to errors.txt, and its input and output are pipes."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE} | options
    command = [PROGRAM, *map(str, words)]
    with (
        open("errors.txt", "wb") as errors,
        subprocess.Popen(command, 0, stderr=errors, env=os.environ | env, **pipes) as process,
    ):
        try:
            yield process
        finally:
            process.kill()


def capture(meta: str | Path) -> tuple[dict[str, Any], bytes]:
    """The metadata and the samples of a recording that the sigmf package finds valid."""
    import sigmf

    recording = sigmf.fromfile(str(meta))
    recording.validate()
    data = Path(meta).with_suffix(".sigmf-data").read_bytes()
    assert recording.sample_count * recording.get_sample_size() == len(data)
    return json.loads(Path(meta).read_text()), data


def cu8(samples: np.ndarray) -> bytes:
    return np.rint(samples.astype(complex).view(float) * 128 + 127.5).astype("u1").tobytes()


class RtlTcp:
    """A server on loopback that hears a tone of -6 dBFS, an eighth of the rate above the centre."""

    GREETING = b"RTL0" + struct.pack(">II", 5, 29)
    BLOCK = cu8(tone(8192, 1 / 8, -6))

    def __init__(self, *visits: Callable[[socket.socket], None]) -> None:
        """Each client in turn is served by one of `visits`."""
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.device = f"rtl_tcp=127.0.0.1:{self.listener.getsockname()[1]}"
        self.commands: list[list[tuple[int, int]]] = []
        threading.Thread(target=self.serve, args=visits, daemon=True).start()

    def serve(self, *visits: Callable[[socket.socket], None]) -> None:
        for visit in visits:
            client = self.listener.accept()[0]
            client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self.commands.append([])
            listening = threading.Thread(target=self.listen, args=[client], daemon=True)
            listening.start()
            with client, suppress(OSError):
                visit(client)
                client.shutdown(socket.SHUT_WR)
                listening.join()

    def listen(self, client: socket.socket) -> None:
        commands = self.commands[-1]
        with suppress(OSError):
            while len(command := client.recv(5, socket.MSG_WAITALL)) == 5:
                commands.append(struct.unpack(">Bi", command))

    @classmethod
    def stream(cls, client: socket.socket, blocks: int = 10**9) -> None:
        client.sendall(cls.GREETING)
        for _ in range(blocks):
            client.sendall(cls.BLOCK)
            time.sleep(0.004)
