"""Lays recordings end to end, and cuts them into parts that can be analysed anywhere."""

import itertools
import math
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from grism import _native
from grism._errors import warn
from grism._recordings import Annotation, Reader, Recording


@dataclass(frozen=True)
class Settings:
    """An analyser's. The native module reads these fields by name."""

    format: str
    channels: int
    channel: int
    fft_size: int
    overlap: float
    window: str
    kaiser_beta: float
    waterfall: str
    rows: int
    levels: tuple[float, float]
    spectra_per_row: int = 1
    density_levels: int = 255
    max_columns: int = 4096

    @property
    def is_complex(self) -> bool:
        return self.format.startswith("c")

    @property
    def bins(self) -> int:
        return self.fft_size if self.is_complex else self.fft_size // 2 + 1


@dataclass(frozen=True)
class Stretch:
    """Samples with no break among them. No frame reaches beyond it."""

    recording: int
    origin: int  # Where its recording starts on the timeline.
    start: int
    stop: int
    shift: int  # Of its centre from the timeline's, in bins.


@dataclass
class Timeline:
    """The native module reads these fields by name."""

    title: str
    rate: float | None
    first: int
    end: int
    centre: float | None = None
    lost_samples: int = 0
    stretches: list[Stretch] = field(default_factory=list)
    annotations: list[Annotation] = field(default_factory=list)

    @property
    def shifts(self) -> tuple[int, int]:
        shifts = [stretch.shift for stretch in self.stretches]
        return min(shifts), max(shifts)


@dataclass(frozen=True)
class Piece:
    """Whole rows of a stretch's waterfall, as samples of its recording."""

    stretch: int
    shift: int
    first: int
    end: int


@dataclass(frozen=True, eq=False)
class Part:
    """All that a worker needs to know."""

    recording: Recording
    settings: Settings
    pieces: list[Piece]


def _require_alike(recordings: Sequence[Recording], channel: int) -> None:
    first = recordings[0]
    for other in recordings:
        if channel >= other.channels:
            raise ValueError(
                f"{other.name} has no channel {channel}; its last is {other.channels - 1}"
            )
        both = f"{first.name} and {other.name} cannot share a spectrum"
        if other.rate != first.rate:
            rates = " and ".join(
                f"{one.rate:g}" if one.rate else "unknown" for one in (first, other)
            )
            raise ValueError(f"{both}: their rates are {rates}")
        if other.format[0] != first.format[0]:
            raise ValueError(f"{both}: one is real and the other complex")
        if (other.centre is None) != (first.centre is None):
            raise ValueError(f"{both}: only one has a known centre frequency")


def _span(
    title: str, recordings: Sequence[Recording], start: float | None, duration: float | None
) -> Timeline:
    rate, samples = recordings[0].rate, sum(recording.samples for recording in recordings)
    if start is None and duration is None:
        return Timeline(title, rate, 0, samples)
    if rate is None:
        raise ValueError(f"{title}: a time in seconds needs the sample rate; pass rate=")
    start, duration = start or 0, math.inf if duration is None else duration
    if not 0 <= start * rate < samples:
        raise ValueError(f"{title} lasts {samples / rate:g} s, so nothing starts at {start:g} s")
    if not duration > 0:
        raise ValueError(f"duration must be more than 0, not {duration}")
    first = round(start * rate)
    return Timeline(title, rate, first, first + round(min(duration * rate, samples - first)))


def lay_out(
    title: str,
    recordings: Sequence[Recording],
    settings: Settings,
    start: float | None,
    duration: float | None,
) -> Timeline:
    _require_alike(recordings, settings.channel)
    timeline, origin, centres = _span(title, recordings, start, duration), 0, set()
    for index, recording in enumerate(recordings):
        edges = [(0, 0, recording.centre), *recording.breaks, (recording.samples, 0, None)]
        for (first, lost, centre), (end, _, _) in itertools.pairwise(edges):
            if timeline.first < origin + first < timeline.end:
                timeline.lost_samples += lost or 0
            first, end = max(origin + first, timeline.first), min(origin + end, timeline.end)
            if end - first < settings.fft_size:
                continue
            if not timeline.stretches:
                timeline.centre = centre
            centres.add(centre)
            shift = 0
            if centre is not None and timeline.centre is not None and timeline.rate:
                shift = round((centre - timeline.centre) / timeline.rate * settings.fft_size)
            if abs(shift) >= 1 << 48:
                raise ValueError(f"{title}: its captures lie too far apart in frequency")
            timeline.stretches.append(Stretch(index, origin, first, end, shift))
        timeline.annotations += [
            (origin + first, count, band, label)
            for first, count, band, label in recording.annotations
        ]
        origin += recording.samples
    if not timeline.stretches:
        raise ValueError(
            f"{title} is shorter than one frame: of {timeline.end - timeline.first} samples, no "
            f"{settings.fft_size} follow on from each other"
        )
    if len(centres) > 1 and timeline.rate is None:
        warn(f"{title} is retuned, but with no rate its tunings lie on top of each other")
    if timeline.lost_samples:
        warn(f"{title} has gaps, with {timeline.lost_samples} samples lost; no frame spans one")
    return timeline


def _largest_float(recording: Recording, first: int, end: int, places: int) -> float:
    reader, count = Reader(recording), max(1, (1 << 16) // recording.sample_bytes)
    return max(
        _native.largest_float(recording.format, reader.read(start, min(start + count, end)))
        for start in range(first, end, max(count, (end - first) // places))
    )


def suitable_levels(
    recordings: Sequence[Recording], timeline: Timeline, fft_size: int
) -> tuple[float, float]:
    """One range of the density for all recordings. Silent ones count only if all are."""
    ranges, silent = [], []
    for index, group in itertools.groupby(timeline.stretches, lambda stretch: stretch.recording):
        recording, own, largest = recordings[index], list(group), 1.0
        if recording.format[1] == "f":
            first, end = own[0].start - own[0].origin, own[-1].stop - own[0].origin
            largest = _largest_float(recording, first, end, max(4, 64 // len(recordings)))
        levels = _native.suitable_levels(recording.format, fft_size, largest)
        if largest:
            ranges.append(levels)
        else:
            silent.append(levels)
    bottoms, tops = zip(*ranges or silent, strict=True)
    return min(bottoms), max(tops)


def frames_in(stretch: Stretch, settings: Settings, hop: int) -> int:
    return (stretch.stop - stretch.start - settings.fft_size) // hop + 1


def cut(
    recordings: Sequence[Recording], timeline: Timeline, settings: Settings, part_bytes: float
) -> Iterator[Part]:
    """Cuts fall between rows, so that the frames and the rows do not depend on `part_bytes`."""
    hop = _native.hop(settings)
    row = settings.spectra_per_row * hop
    numbered = enumerate(timeline.stretches)
    for index, group in itertools.groupby(numbered, lambda pair: pair[1].recording):
        recording = replace(recordings[index], breaks=[], annotations=[])
        own = replace(settings, format=recording.format, channels=recording.channels)
        most = max(1, int(min(part_bytes / recording.sample_bytes, recording.samples + row) / row))
        pieces: list[Piece] = []
        size = 0
        for number, stretch in group:
            first, stop = stretch.start - stretch.origin, stretch.stop - stretch.origin
            for start in range(first, stop - settings.fft_size + 1, most * row):
                # The last frame that starts in this piece ends in the next one's samples.
                end = min(start + most * row - hop + settings.fft_size, stop)
                pieces.append(Piece(number, stretch.shift, start, end))
                size += end - start
                if size >= most * row:
                    yield Part(recording, own, pieces)
                    pieces, size = [], 0
        if pieces:
            yield Part(recording, own, pieces)


def title_of(paths: Sequence[str]) -> str:
    if len(paths) > 1:
        return f"{len(paths)} inputs"
    name = os.path.basename(os.path.abspath(paths[0])) if paths else "array"
    return name.encode(errors="replace").decode()
