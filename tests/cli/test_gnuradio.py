"""The GNU Radio block, in flowgraphs that GNU Radio Companion's compiler makes from a file."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from analyser_window import corner_of, needs_window, variables, virtual_screen, xdotool
from PIL import ImageGrab
from program import PROGRAM, ROOT, save

from live import SAMPLES, eventually, lines, text_of

pytestmark = [
    needs_window,
    pytest.mark.skipif(not shutil.which("grcc"), reason="./check --long installs GNU Radio"),
]
BLOCK = ROOT / "bindings/gnuradio"


@pytest.fixture(scope="module")
def screen() -> Iterator[str]:
    with virtual_screen() as name:
        yield name


def environment(screen: str) -> dict[str, str]:
    return (os.environ | variables(screen)) | {
        "HOME": str(Path.cwd()),
        "XDG_CACHE_HOME": os.environ.get("XDG_CACHE_HOME", str(Path.home() / ".cache")),
        "PYTHONPATH": str(BLOCK),
        "GRC_BLOCKS_PATH": str(BLOCK / "grc"),
        "GRISM_PROGRAM": str(PROGRAM),
        "GR_CONF_CONTROLPORT_ON": "False",
    }


@contextmanager
def python(screen: str, script: str) -> Iterator[Any]:
    command = [sys.executable, "-B", "-u", script]
    with (
        open("output.txt", "wb") as output,
        subprocess.Popen(command, stdout=output, env=environment(screen)) as process,
    ):
        try:
            yield process
        finally:
            process.kill()


def window_titled(screen: str, title: str) -> str:
    return eventually(lambda: xdotool(screen, "search", "--onlyvisible", "--name", title).strip())


@pytest.mark.parametrize("kind, embed", [("no_gui", "False"), ("qt_gui", "True")])
def test_a_click_retunes_a_flowgraph(screen: str, kind: str, embed: str) -> None:
    graph = (SAMPLES / "click_to_tune.grc").read_text()
    save("a.grc", graph.replace("no_gui", kind).replace("'False'", f"'{embed}'").encode())
    subprocess.run(["grcc", "a.grc"], env=environment(screen), check=True)
    with python(screen, "click_to_tune.py") as process:
        window = window_titled(screen, "^100 MHz")
        if kind == "qt_gui":
            outer = window_titled(screen, "^Click to tune")
            eventually(lambda: xdotool(screen, "getwindowgeometry", window).count("640x400"))
            assert np.subtract(corner_of(screen, window), corner_of(screen, outer)).min() > 0

        def tone_column() -> int:
            x, y = corner_of(screen, window)
            row = np.array(ImageGrab.grab(xdisplay=screen), int)[y + 238, x + 70 : x + 550]
            return 70 + int(row.sum(1).argmax()) if row[:, 0].max() > 240 else 0

        xdotool(screen, "mousemove", "--window", window, eventually(tone_column), 100)
        xdotool(screen, "sleep", 0.5, "mousedown", 1, "sleep", 0.5, "mouseup", 1)
        # The message sets a variable, whose callback moves the block's own centre.
        window_titled(screen, r"^100\.(19[7-9]|20[0-3]|2 )")
        if kind == "no_gui":
            xdotool(screen, "windowfocus", window, "key", "Escape")
            assert process.wait() == 0


def test_the_setters_and_actions_of_fosphor(screen: str) -> None:
    script = """
import queue
from gnuradio import analog, blocks, gr, grism
from gnuradio.fft import window

class Sink(grism.glfw_sink_c):
    heard = queue.Queue()

    def _hear(self, message):
        super()._hear(message)
        self.heard.put(message)

    def until(self, holds):
        while not ("panes" in (state := self.heard.get()) and holds(state)):
            self._send("state")
        return state

graph, debug = gr.top_block(), blocks.message_debug()
sink = Sink("--json --levels -110:-10 --size 640x400")
sink.set_frequency_range(100e6, 1e6)
source = analog.sig_source_c(1, analog.GR_COS_WAVE, 0.25, 0.1)
graph.connect(source, blocks.throttle(8, 1e6), sink)
graph.msg_connect(sink, "freq", debug, "store")
graph.start()
sink.set_frequency_span(2e6)
sink.set_frequency_center(433e6)
sink.set_fft_window(window.WIN_HANN)
sink.execute_ui_action(grism.base_sink_c.REF_UP)
sink.execute_ui_action(sink.ZOOM_TOGGLE)
state = sink.until(lambda state: state["window"] == "hann" and state["center_frequency"] == 433e6)
assert [pane["dbfs"] for pane in state["panes"]] == [[-100, 0]] * 2, state
left, _, right, _ = state["panes"][0]["spectrum"]
sink.execute_mouse_action(sink.CLICK, left + (right - left) * 0.75, 300)
sink.until(lambda state: debug.num_messages())
assert str(debug.get_message(0)) == "(freq . 4.33499e+08)", debug.get_message(0)
graph.stop()
graph.wait()
"""
    with python(screen, save("a.py", script.encode())) as process:
        assert process.wait(300) == 0
    (summary,) = lines(text_of("output.txt"))
    assert (summary["sample_rate"], summary["center_frequency"]) == (2e6, 433e6)
