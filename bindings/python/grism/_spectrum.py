import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from grism import _native, _recordings, _timeline
from grism._arrays import count
from grism._errors import warn
from grism._recordings import Recording, Source
from grism._tally import Rows, Tally, Totals, analyse, merge
from grism._timeline import Part, Settings, Stretch, Timeline


@dataclass(frozen=True, eq=False, repr=False)
class Spectrum:
    """Traces, density and waterfall, with their axes. In a notebook it shows as its picture.

    Powers are linear: a full-scale complex tone reads 1, which is 0 dBFS. Without a rate,
    frequencies are fractions of the rate and times count samples.
    """

    frequencies: NDArray[np.float64]
    mean: NDArray[np.float64]
    max: NDArray[np.float64]
    min: NDArray[np.float64]
    column_frequencies: NDArray[np.float64]
    levels: NDArray[np.float64]
    density: NDArray[np.uint64]
    times: NDArray[np.float64]
    waterfall: NDArray[np.float32]
    rate: float | None
    center_frequency: float | None
    rbw: float
    samples: int
    spectra: int
    invalid_spectra: int
    _seen: tuple[Settings, Timeline, Tally] = field(kw_only=True)

    def png(self, width: int = 1600, height: int = 1000) -> bytes:
        """The picture that `grism spectrum -o` draws."""
        if not (640 <= width <= 8192 and 400 <= height <= 8192):
            raise ValueError(f"{width}x{height} is not a size from 640x400 to 8192x8192")
        settings, timeline, tally = self._seen
        return _native.draw(settings, timeline, _visits(timeline, tally), width, height)

    def _repr_png_(self) -> bytes:
        return self.png(1200, 750)

    def __repr__(self) -> str:
        peak = int(self.mean.argmax())
        level = 10 * math.log10(max(self.mean[peak], 1e-30))
        return (
            f"<grism.Spectrum of {self.spectra} spectra: peak {level:.2f} dBFS at "
            f"{self.frequencies[peak]:.10g} {'Hz' if self.rate else 'of the rate'}>"
        )


def _visits(timeline: Timeline, tally: Tally) -> Iterator[tuple[Stretch, Totals, Rows]]:
    """Each stretch with its share of its tuning's totals, so that they add up again."""
    invalid = sum(totals.invalid_spectra for totals in tally.totals.values())
    counted = set()
    for number, rows in tally.rows.items():
        stretch = timeline.stretches[number]
        totals = tally.totals[stretch.shift]
        if spectra := int(rows.spectra.sum()):
            hits = np.zeros_like(totals.hits) if stretch.shift in counted else totals.hits
            counted.add(stretch.shift)
            yield (
                stretch,
                replace(totals, spectra=spectra, invalid_spectra=invalid, hits=hits),
                rows,
            )
            invalid = 0


def _traces(settings: Settings, tally: Tally) -> tuple[NDArray[Any], ...]:
    """The bins that some tuning covered, and their mean, max and min."""
    seen = {shift: totals for shift, totals in tally.totals.items() if totals.spectra}
    bins = np.unique(np.add.outer(list(seen), np.arange(settings.bins)))
    spectra, mean, most = np.zeros((3, len(bins)))
    least = np.full(len(bins), np.inf)
    for shift, totals in seen.items():
        first = int(np.searchsorted(bins, shift))
        own = slice(first, first + settings.bins)
        spectra[own] += totals.spectra
        mean[own] += (totals.mean - mean[own]) * (totals.spectra / spectra[own])
        most[own] = np.maximum(most[own], totals.max)
        least[own] = np.minimum(least[own], totals.min)
    return bins, mean, most, least


class _Columns:
    """The frequency axis of the density and the waterfall, across all tunings."""

    def __init__(self, settings: Settings, timeline: Timeline) -> None:
        self._settings, (self._lowest, highest) = settings, timeline.shifts
        span = highest - self._lowest + settings.bins
        self._width = -(-span // settings.max_columns)
        self.count = -(-span // self._width)
        self.bins = self._lowest + (np.arange(self.count) + 0.5) * self._width - 0.5

    def place(self, join: Any, cells: NDArray[Any], shift: int, into: NDArray[Any]) -> None:
        """Joins an analyser's own columns to those that they lie in."""
        bins = self._settings.bins
        step = 1 if cells.shape[1] == bins else -(-bins // self._settings.max_columns)
        columns = (shift - self._lowest + np.arange(0, bins, step)) // self._width
        targets, starts = np.unique(columns, return_index=True)
        into[:, targets] = join(into[:, targets], join.reduceat(cells, starts, axis=1))


def finish(settings: Settings, timeline: Timeline, tally: Tally) -> Spectrum:
    spectra = sum(totals.spectra for totals in tally.totals.values())
    invalid = sum(totals.invalid_spectra for totals in tally.totals.values())
    if not spectra:
        raise ValueError(
            f"{timeline.title}: every frame holds NaN or infinity; is {settings.format} right?"
        )
    if invalid:
        warn(f"{invalid} of {invalid + spectra} frames hold NaN or infinity, and are left out")

    columns = _Columns(settings, timeline)
    density = np.zeros((settings.density_levels, columns.count), np.uint64)
    for shift, totals in tally.totals.items():
        columns.place(np.add, totals.hits.reshape(len(density), -1), shift, density)
    row_count = sum(len(rows.spectra) for rows in tally.rows.values())
    waterfall = np.full((row_count, columns.count), np.nan, np.float32)
    starts: list[int] = []
    row_samples = settings.spectra_per_row * _native.hop(settings)
    for number, rows in tally.rows.items():
        stretch = timeline.stretches[number]
        own = waterfall[len(starts) : len(starts) + len(rows.spectra)]
        columns.place(np.fmax, rows.power, stretch.shift, own)
        own[rows.spectra == 0] = np.nan
        starts += range(stretch.start, stretch.start + len(own) * row_samples, row_samples)

    bin_width = (timeline.rate or 1) / settings.fft_size
    centre = (timeline.centre or 0) if timeline.rate else 0
    below = settings.fft_size // 2 if settings.is_complex else 0
    bins, mean, most, least = _traces(settings, tally)
    edges = np.linspace(*settings.levels, len(density) + 1)
    return Spectrum(
        frequencies=centre + (bins - below) * bin_width,
        mean=mean,
        max=most,
        min=least,
        column_frequencies=centre + (columns.bins - below) * bin_width,
        levels=(edges[:-1] + edges[1:]) / 2,
        density=density,
        times=np.divide(starts, timeline.rate or 1),
        waterfall=waterfall,
        rate=timeline.rate,
        center_frequency=timeline.centre,
        rbw=_native.noise_bandwidth_bins(settings) * bin_width,
        samples=timeline.end - timeline.first,
        spectra=spectra,
        invalid_spectra=invalid,
        _seen=(settings, timeline, tally),
    )


def _quantity(role: str, value: float | str | None, unit: Literal["Hz", "s"]) -> float | None:
    if value is None:
        return None
    parse = _native.parse_hertz if unit == "Hz" else _native.parse_seconds
    number = parse(value) if isinstance(value, str) else float(value)
    if number is None or not math.isfinite(number):
        example = '2.4e6 or "2.4M"' if unit == "Hz" else '1.5 or "20ms"'
        raise ValueError(f"{role} is {value!r}, but must be a number such as {example}")
    return number


@dataclass(frozen=True, eq=False)
class Work:
    recordings: list[Recording]
    timeline: Timeline
    settings: Settings

    def parts(self, part_bytes: float) -> Iterator[Part]:
        return _timeline.cut(self.recordings, self.timeline, self.settings, part_bytes)


def prepare(
    source: Source,
    *,
    rate: float | str | None,
    center_frequency: float | str | None,
    format: str | None,
    fft_size: int,
    window: str,
    kaiser_beta: float,
    overlap: float,
    channel: int,
    start: float | str | None,
    duration: float | str | None,
    levels: tuple[float, float] | None,
    rows: int,
    waterfall: str,
) -> Work:
    """Settles all that the parts must agree on. This needs no device."""
    hertz = _quantity("rate", rate, "Hz")
    if hertz is not None and hertz <= 0:
        raise ValueError(f"rate must be more than 0, not {rate}")
    recordings = _recordings.find(
        source, format, hertz, _quantity("center_frequency", center_frequency, "Hz")
    )
    bottom, top = (-128, 0) if levels is None else levels
    if not -1000 <= bottom <= top - 1 <= 999:
        raise ValueError(f"levels is {levels}, but must be a range of dBFS such as (-120, 0)")
    if not isinstance(window, str):
        raise TypeError(f'window must be a name such as "hann", not {type(window).__name__}')
    settings = Settings(
        recordings[0].format,
        recordings[0].channels,
        count("channel", channel),
        count("fft_size", fft_size),
        float(overlap),
        window,
        float(kaiser_beta),
        str(waterfall),
        count("rows", rows, least=1),
        (float(bottom), float(top)),
    )
    hop = _native.hop(settings)
    title = _timeline.title_of(_recordings.paths_in(source))
    span = _quantity("start", start, "s"), _quantity("duration", duration, "s")
    timeline = _timeline.lay_out(title, recordings, settings, *span)
    if levels is None:
        settings = replace(
            settings, levels=_timeline.suitable_levels(recordings, timeline, fft_size)
        )
    frames = sum(_timeline.frames_in(stretch, settings, hop) for stretch in timeline.stretches)
    per_row = -(-frames // settings.rows)
    settings = replace(settings, spectra_per_row=per_row, rows=-(-frames // per_row))
    return Work(recordings, timeline, settings)


def spectrum(
    source: Source,
    *,
    rate: float | str | None = None,
    center_frequency: float | str | None = None,
    format: str | None = None,
    fft_size: int = 1024,
    window: str = "blackman-harris",
    kaiser_beta: float = 8.6,
    overlap: float = 0.75,
    channel: int = 0,
    start: float | str | None = None,
    duration: float | str | None = None,
    levels: tuple[float, float] | None = None,
    rows: int = 512,
    waterfall: Literal["peak", "mean"] = "peak",
) -> Spectrum:
    """Analyse an array, a recording, or a folder or list of recordings laid end to end.

    The arguments are the options of `grism spectrum`. `levels` is the density's range in dBFS, and
    the waterfall has about `rows` rows.
    """
    work = prepare(**locals())
    tally = merge()
    for part in work.parts(math.inf):
        tally.add(analyse(part))
    return finish(work.settings, work.timeline, tally)
