"""What an analyser saw in parts of a timeline, in a form that merges."""

import functools
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grism import _devices, _native
from grism._recordings import Reader
from grism._timeline import Part


@dataclass(frozen=True, eq=False)
class Totals:
    """Of one tuning. The native module reads these fields by name."""

    spectra: int
    invalid_spectra: int
    mean: NDArray[np.float64]
    max: NDArray[np.float64]
    min: NDArray[np.float64]
    hits: NDArray[np.uint64]

    def __add__(self, other: "Totals") -> "Totals":
        spectra = self.spectra + other.spectra
        minima = [totals.min for totals in (self, other) if totals.spectra] or [self.min]
        return Totals(
            spectra,
            self.invalid_spectra + other.invalid_spectra,
            self.mean + (other.mean - self.mean) * (other.spectra / max(spectra, 1)),
            np.maximum(self.max, other.max),
            functools.reduce(np.minimum, minima),
            self.hits + other.hits,
        )


@dataclass(frozen=True, eq=False)
class Rows:
    """Of the waterfall of one stretch. The native module reads these fields by name."""

    spectra: NDArray[np.uint64]
    power: NDArray[np.float32]

    def __add__(self, later: "Rows") -> "Rows":
        return Rows(
            np.concatenate([self.spectra, later.spectra]), np.concatenate([self.power, later.power])
        )


@dataclass(frozen=True, eq=False)
class Tally:
    totals: dict[int, Totals]  # By shift.
    rows: dict[int, Rows]  # By stretch.

    def add(self, later: "Tally") -> None:
        _join(self.totals, later.totals)
        _join(self.rows, later.rows)


def _join(earlier: dict[int, Any], later: dict[int, Any]) -> None:
    for key, value in later.items():
        earlier[key] = earlier[key] + value if key in earlier else value


def merge(*tallies: Tally) -> Tally:
    """They come in the order of the timeline."""
    merged = Tally({}, {})
    for tally in tallies:
        merged.add(tally)
    return merged


def analyse(part: Part) -> Tally:
    reader, tally = Reader(part.recording), merge()
    analyser = _native.Analyser(_devices.current(), part.settings)
    for piece in part.pieces:
        reader.push(analyser, piece.first, piece.end)
        seen = analyser.take()
        spectra = seen.pop("row_spectra")
        rows = Rows(spectra, seen.pop("power").reshape(len(spectra), -1))
        tally.add(Tally({piece.shift: Totals(**seen)}, {piece.stretch: rows}))
    return tally
