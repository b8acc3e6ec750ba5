"""Grism's live analyser as a GNU Radio sink, with the interface of gr-fosphor's.

The window is a `grism view` process of its own, so it cannot stall or crash the flowgraph.
"""

import contextlib
import enum
import fcntl
import json
import os
import shlex
import shutil
import socket
import subprocess
import threading
from collections.abc import Sequence
from typing import Any

import numpy as np
import pmt
from gnuradio import gr

__all__ = ["base_sink_c", "glfw_sink_c", "qt_sink_c"]

# By the values of gnuradio.fft.window.win_type.
_WINDOWS = {
    0: "hamming",
    1: "hann",
    2: "blackman",
    3: "rectangular",
    4: "kaiser",
    5: "blackman-harris",
    7: "flattop",
}
_KAISER_BETA = 6.76
_WORK_DONE = -1


class base_sink_c(gr.sync_block):  # type: ignore[misc]
    """`options` are further options for `grism view`, such as "--fft-size 8192"."""

    class ui_action(enum.Enum):
        """Each is the key that does it."""

        DB_PER_DIV_UP = "Right"
        DB_PER_DIV_DOWN = "Left"
        REF_UP = "Down"
        REF_DOWN = "Up"
        ZOOM_TOGGLE = "Z"
        ZOOM_WIDTH_UP = "W"
        ZOOM_WIDTH_DOWN = "S"
        ZOOM_CENTER_UP = "D"
        ZOOM_CENTER_DOWN = "A"
        RATIO_UP = "Q"
        RATIO_DOWN = "E"
        FREEZE_TOGGLE = "Space"

    class mouse_action(enum.Enum):
        CLICK = "click"

    def __init__(self, options: str = "") -> None:
        super().__init__(name="grism_sink_c", in_sig=[np.complex64], out_sig=None)
        self.message_port_register_out(pmt.intern("freq"))
        # This makes the buffer before the block large. `start` lifts it, so that no tail waits.
        self.set_output_multiple(1 << 18)
        program = shutil.which(os.environ.get("GRISM_PROGRAM", "grism"))
        if program is None:
            raise FileNotFoundError("grism is not on the PATH; install it, or set GRISM_PROGRAM")
        self._command = [program, "view", "-", "--format", "cf32"]
        self._options = shlex.split(options)
        self._centre, self._span, self._window = 0.0, 1.0, _WINDOWS[5]
        self._process: subprocess.Popen[bytes] | None = None
        self._control: socket.socket | None = None
        self._lock = threading.Lock()

    def set_frequency_range(self, center: float, span: float) -> None:
        self.set_frequency_span(span)
        self.set_frequency_center(center)

    def set_frequency_center(self, center: float) -> None:
        self._centre = float(center)
        self._send(f"centre {self._centre}")

    def set_frequency_span(self, span: float) -> None:
        """The span is the sample rate."""
        if not span > 0:
            raise ValueError(f"the span must be more than 0, not {span}")
        self._span = float(span)
        self._send(f"rate {self._span}")

    def set_fft_window(self, win: int) -> None:
        if int(win) not in _WINDOWS:
            raise ValueError(f"Grism has no window {win}; it has {', '.join(_WINDOWS.values())}")
        self._window = _WINDOWS[int(win)]
        self._send(f"window {self._window}")

    def execute_ui_action(self, action: ui_action) -> None:
        self._send(f"key {action.value}")

    def execute_mouse_action(self, action: mouse_action, x: int, y: int) -> None:
        self._send(f"{action.value} {x}")

    def start(self) -> bool:
        """Returns once the window is ready, so that no samples queue up while kernels compile."""
        self.set_output_multiple(1)
        ours, theirs = socket.socketpair()
        with theirs, self._lock:
            settings = f"-f {self._centre} -s {self._span} --window {self._window}"
            settings += f" --kaiser-beta {_KAISER_BETA} --control {theirs.fileno()}"
            self._process = subprocess.Popen(
                self._command + settings.split() + self._options,
                stdin=subprocess.PIPE,
                pass_fds=[theirs.fileno()],
            )
            self._control = ours
        assert self._process.stdin
        with contextlib.suppress(PermissionError):
            fcntl.fcntl(self._process.stdin, fcntl.F_SETPIPE_SZ, 1 << 20)
        ready = threading.Event()
        threading.Thread(target=self._listen, args=(ours, ready), daemon=True).start()
        ready.wait()
        return True

    def work(self, input_items: Sequence[Any], output_items: Sequence[Any]) -> int:
        assert self._process and self._process.stdin
        try:
            self._process.stdin.write(input_items[0].data)
            self._process.stdin.flush()
        except BrokenPipeError:
            return _WORK_DONE
        return len(input_items[0])

    def stop(self) -> bool:
        with self._lock:
            process, control = self._process, self._control
            self._process = self._control = None
        if process and control:
            with contextlib.suppress(OSError):
                control.shutdown(socket.SHUT_WR)
            process.communicate()
            control.close()
        return True

    def _send(self, line: str) -> None:
        with self._lock, contextlib.suppress(ConnectionError):
            if self._control:
                self._control.sendall(f"{line}\n".encode())

    def _listen(self, control: socket.socket, ready: threading.Event) -> None:
        try:
            with control.makefile() as lines, contextlib.suppress(ConnectionError):
                for line in lines:
                    ready.set()
                    self._hear(json.loads(line))
        finally:
            ready.set()

    def _hear(self, message: dict[str, Any]) -> None:
        if "tune_hz" in message:
            port = pmt.intern("freq")
            self.message_port_pub(port, pmt.cons(port, pmt.from_double(message["tune_hz"])))


for _action in (*base_sink_c.ui_action, *base_sink_c.mouse_action):
    setattr(base_sink_c, _action.name, _action)


class glfw_sink_c(base_sink_c):
    """In a window of its own. Closing that ends the flowgraph."""


class qt_sink_c(base_sink_c):
    """Inside a Qt widget on X11, and elsewhere in a window of its own."""

    def __init__(self, parent: Any = None, options: str = "") -> None:
        from .widget import Holder

        super().__init__(options)
        self.widget = Holder(parent)

    def pyqwidget(self) -> int:
        """The widget's address, for `sip.wrapinstance`."""
        return self.widget.address()

    def _hear(self, message: dict[str, Any]) -> None:
        super()._hear(message)
        if message.get("x11_window") and self.widget.can_embed:
            self._send("embedded")
            self.widget.offered.emit(message["x11_window"])
