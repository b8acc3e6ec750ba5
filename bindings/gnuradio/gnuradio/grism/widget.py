"""The Qt side of `qt_sink_c`, apart so that other flowgraphs do not load Qt."""

from typing import Any

from PyQt5 import QtCore, QtGui, QtWidgets, sip


class Holder(QtWidgets.QWidget):  # type: ignore[misc]
    """Takes in the X11 window whose id is `offered`, from any thread."""

    offered = QtCore.pyqtSignal(int)

    def __init__(self, parent: Any) -> None:
        super().__init__(parent)
        self.can_embed = QtGui.QGuiApplication.platformName() == "xcb"
        self._box = QtWidgets.QVBoxLayout(self)
        self._box.setContentsMargins(0, 0, 0, 0)
        self.offered.connect(self._embed)
        if self.can_embed:
            self.setMinimumSize(640, 400)

    def address(self) -> int:
        return int(sip.unwrapinstance(self))

    def _embed(self, window_id: Any) -> None:
        while old := self._box.takeAt(0):
            old.widget().deleteLater()
        self._box.addWidget(self.createWindowContainer(QtGui.QWindow.fromWinId(window_id)))
