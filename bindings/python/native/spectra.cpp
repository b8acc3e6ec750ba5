#include "module.hpp"

#include "display/picture.hpp"
#include "io/numbers.hpp"
#include "io/source.hpp"
#include "spectrum/levels.hpp"
#include "spectrum/names.hpp"
#include "spectrum/result.hpp"

namespace grism::python {
namespace {

template <class T>
T field(nb::handle object, const char* name) {
  return nb::cast<T>(object.attr(name));
}

template <class T>
std::vector<T> values(nb::handle object, const char* name) {
  const auto array = field<nb::ndarray<const T, nb::c_contig, nb::device::cpu>>(object, name);
  return {array.data(), array.data() + array.size()};
}

/// From the package's `Settings`.
AnalyserSettings settings_of(nb::handle given) {
  const auto [bottom, top] = field<std::pair<double, double>>(given, "levels");
  AnalyserSettings settings{
      .format = io::format_named(field<std::string>(given, "format")),
      .channels = field<std::size_t>(given, "channels"),
      .channel = field<std::size_t>(given, "channel"),
      .fft_size = field<std::size_t>(given, "fft_size"),
      .overlap = field<double>(given, "overlap"),
      .window = choose("window", field<std::string>(given, "window"), spectrum::window_names),
      .kaiser_beta = field<double>(given, "kaiser_beta"),
      .density_levels = field<std::size_t>(given, "density_levels"),
      .density_bottom_dbfs = bottom,
      .density_top_dbfs = top,
      .waterfall_rows = field<std::size_t>(given, "rows"),
      .spectra_per_row = field<std::uint64_t>(given, "spectra_per_row"),
      .waterfall = choose("waterfall", field<std::string>(given, "waterfall"), spectrum::row_names),
      .max_columns = field<std::size_t>(given, "max_columns")};
  spectrum::check_settings(settings);
  return settings;
}

struct Recording {
  Recording(const nb::bytes& path, const std::optional<std::string>& format,
            std::optional<double> rate, std::optional<double> centre) {
    io::SourceOptions options{.rate = rate, .centre = centre};
    if (format) options.format = io::format_named(*format);
    options.warn = [this](const std::string& warning) { warnings.push_back(warning); };
    const std::string input = path.c_str();
    const nb::gil_scoped_release released;
    source = io::open_source(input, options);
  }
  Recording(const Recording&) = delete;

  /// Fills `into` from sample `first` on, across any breaks.
  void read(std::uint64_t first, std::span<std::byte> into) {
    const io::StreamInfo& info = source->info();
    source->seek(first);
    while (!into.empty()) {
      const io::Block block = source->read(into);
      into = into.subspan(block.samples * info.sample_bytes());
      if (block.end && !into.empty()) fail(Error::Kind::io, "{} has become shorter", info.name);
    }
  }

  nb::dict facts() const {
    const io::StreamInfo& info = source->info();
    nb::list files, said, breaks, annotations;
    for (const std::string& file : info.files) files.append(text_of(file));
    for (const std::string& warning : warnings) said.append(text_of(warning));
    for (const io::Break& next : info.breaks) {
      breaks.append(nb::make_tuple(next.sample, next.lost, next.centre));
    }
    for (const auto& [first, samples, band, label] : info.annotations) {
      const auto edges = band ? std::optional(std::pair(band->low, band->high)) : std::nullopt;
      annotations.append(nb::make_tuple(first, samples, edges, label));
    }
    nb::dict facts;
    facts["files"] = files;
    facts["warnings"] = said;
    facts["breaks"] = breaks;
    facts["annotations"] = annotations;
    facts["format"] = info.format.name();
    facts["channels"] = info.channels;
    facts["rate"] = info.rate;
    facts["centre"] = info.centre;
    facts["samples"] = info.samples;
    return facts;
  }

  std::vector<std::string> warnings;
  std::unique_ptr<io::Source> source;
};

void push_range(Analyser& analyser, Recording& recording, std::uint64_t first, std::uint64_t end) {
  const std::size_t width = recording.source->info().sample_bytes();
  Interruption interruption;
  while (first < end) {
    const std::span<std::byte> room = analyser.acquire();
    const std::size_t samples = std::min<std::uint64_t>(room.size() / width, end - first);
    recording.read(first, room.first(samples * width));
    analyser.commit(samples * width);
    first += samples;
    interruption.check();
  }
}

/// Gives the results so far, and makes a fresh start.
nb::dict take(Analyser& analyser) {
  Spectrum result = [&] {
    const nb::gil_scoped_release released;
    Spectrum seen = analyser.result();
    analyser.gap();
    analyser.reset();
    return seen;
  }();
  std::vector<std::uint64_t> row_spectra(result.waterfall.rows.size());
  std::ranges::transform(result.waterfall.rows, row_spectra.begin(),
                         &Spectrum::Waterfall::Row::spectra);
  nb::dict fields;
  fields["spectra"] = result.spectra;
  fields["invalid_spectra"] = result.invalid_spectra;
  fields["mean"] = array_of(std::move(result.mean));
  fields["max"] = array_of(std::move(result.max));
  fields["min"] = array_of(std::move(result.min));
  fields["hits"] = array_of(std::move(result.density.hits));
  fields["row_spectra"] = array_of(std::move(row_spectra));
  fields["power"] = array_of(std::move(result.waterfall.power));
  return fields;
}

/// From the package's `Timeline`.
io::StreamInfo info_of(nb::handle timeline, const AnalyserSettings& settings) {
  io::StreamInfo info{.name = field<std::string>(timeline, "title"),
                      .format = settings.format,
                      .channels = settings.channels,
                      .rate = field<std::optional<double>>(timeline, "rate"),
                      .centre = field<std::optional<double>>(timeline, "centre")};
  using Note = std::tuple<std::uint64_t, std::uint64_t, std::optional<std::pair<double, double>>,
                          std::string>;
  for (const auto& [first, samples, band, label] :
       field<std::vector<Note>>(timeline, "annotations")) {
    info.annotations.push_back({first, samples, std::nullopt, label});
    if (band) info.annotations.back().band = {band->first, band->second};
  }
  return info;
}

/// `visits` yields each one's stretch of the timeline, its totals and its rows.
nb::bytes draw(nb::handle given, nb::handle timeline, nb::handle visits, std::size_t width,
               std::size_t height) {
  const display::PictureStyle style{width, height};
  const AnalyserSettings settings = settings_of(given);
  const auto [lowest, highest] = field<std::pair<std::int64_t, std::int64_t>>(timeline, "shifts");
  const auto first = field<std::uint64_t>(timeline, "first");
  io::Analysis analysis{.info = info_of(timeline, settings),
                        .survey = {settings,
                                   {lowest, highest, first, field<std::uint64_t>(timeline, "end"),
                                    static_cast<std::size_t>(style.layout().waterfall.height())}},
                        .lost_samples = field<std::uint64_t>(timeline, "lost_samples")};
  Spectrum seen = spectrum::empty_spectrum(settings);
  for (const nb::handle visit : visits) {
    const nb::object stretch = visit[0], totals = visit[1], rows = visit[2];
    seen.spectra = field<std::uint64_t>(totals, "spectra");
    seen.invalid_spectra = field<std::uint64_t>(totals, "invalid_spectra");
    seen.mean = values<double>(totals, "mean");
    seen.max = values<double>(totals, "max");
    seen.min = values<double>(totals, "min");
    seen.density.hits = values<std::uint64_t>(totals, "hits");
    seen.waterfall.power = values<float>(rows, "power");
    seen.waterfall.rows.clear();
    const spectrum::Survey::Visit place{field<std::int64_t>(stretch, "shift"),
                                        field<std::uint64_t>(stretch, "start"),
                                        field<std::uint64_t>(stretch, "stop")};
    std::uint64_t start = place.first_sample - first;
    for (const std::uint64_t spectra : values<std::uint64_t>(rows, "spectra")) {
      seen.waterfall.rows.push_back({start, spectra});
      start += settings.spectra_per_row * settings.hop();
    }
    analysis.survey.add(seen, place);
  }
  const std::string png = [&] {
    const nb::gil_scoped_release released;
    return display::Picture(analysis, style).canvas.png();
  }();
  return nb::bytes(png.data(), png.size());
}

}  // namespace

void bind_spectra(nb::module_& module) {
  module.def("parse_hertz", [](const std::string& text) { return io::parse_hertz(text); });
  module.def("parse_seconds", [](const std::string& text) { return io::parse_seconds(text); });
  module.def("sample_format", [](const std::string& name) {
    const SampleFormat format = io::format_named(name);
    return std::pair(format.name(), format.bytes());
  });
  module.def("largest_float", [](const std::string& format, const Bytes& samples) {
    return spectrum::largest_float(io::format_named(format), span_of(samples));
  });
  module.def("suitable_levels", [](const std::string& format, std::size_t fft_size,
                                   double largest) {
    return spectrum::suitable_levels(io::format_named(format), fft_size, [=] { return largest; });
  });
  module.def("hop", [](nb::handle settings) { return settings_of(settings).hop(); });
  module.def("noise_bandwidth_bins", [](nb::handle settings) {
    return spectrum::empty_spectrum(settings_of(settings)).noise_bandwidth_bins;
  });
  module.def("draw", draw);
  nb::class_<Recording>(module, "Recording")
      .def(nb::init<const nb::bytes&, const std::optional<std::string>&, std::optional<double>,
                    std::optional<double>>(),
           nb::arg(), nb::arg().none(), nb::arg().none(), nb::arg().none())
      .def("facts", &Recording::facts)
      .def(
          "read",
          [](Recording& self, std::uint64_t first, const WritableBytes& into) {
            self.read(first, span_of(into));
          },
          WithoutGil());
  nb::class_<Analyser>(module, "Analyser")
      .def("__init__",
           [](Analyser* self, const Device& device, nb::handle given) {
             const AnalyserSettings settings = settings_of(given);
             const nb::gil_scoped_release released;
             new (self) Analyser(device, settings);
           })
      .def(
          "push", [](Analyser& self, const Bytes& bytes) { self.push(span_of(bytes)); },
          WithoutGil())
      .def("push_range", push_range, WithoutGil())
      .def("take", take);
}

}  // namespace grism::python
