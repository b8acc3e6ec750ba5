#include "io/isolation/cut.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <numeric>
#include <utility>

#include "spectrum/down_converter.hpp"
#include "support/arithmetic.hpp"
#include "support/fail.hpp"
#include "transfer/batches.hpp"

namespace grism::io {
namespace {

using spectrum::Cascade;
using spectrum::DownConverter;

/// Bounds the results that a batch, or the silence after the last one, can give.
constexpr double most_oversampling = 4096;
/// The part of a rate that is kept when no band is given.
constexpr double usual_share = 0.8;

/// What was read at once, and what is to be done with it.
struct Batch {
  /// The region's part of a stretch begins. So many `missing` samples before it are taken as 0.
  struct Opening {
    SigmfWriter::Capture capture;
    std::uint64_t first = 0, missing = 0;
  };

  std::optional<Opening> opening;
  std::size_t samples = 0;
  /// Where that part is known to reach so far, and whether it ends there.
  std::uint64_t end = 0;
  bool closes = false;
  std::size_t results = 0;
};

double rounded_up_to_two_digits(double value) {
  const double unit = std::max(std::pow(10, std::floor(std::log10(value)) - 1), 1.0);
  return unit * std::ceil(value / unit);
}

}  // namespace

/// Reads the region and the samples around it that the filters need, but never across a break.
class Cut::Reader {
 public:
  Reader(const Cut& cut, std::uint64_t before, std::uint64_t after)
      : cut_(cut), span_(cut.span_), before_(before), last_(span_.end + after) {
    const StreamInfo& info = cut.info_;
    const auto next = info.break_after(span_.first);
    position_ = std::max(span_.first - std::min(span_.first, before),
                         next == info.breaks.begin() ? 0 : std::prev(next)->sample);
    centre_ = info.centre_at(position_);
    cut.source_.seek(position_);
  }

  /// Any thread may call it.
  void stop() { stopped_ = true; }
  /// Samples of the region at tunings that do not hold the band.
  std::uint64_t skipped() const { return skipped_; }

  std::optional<Batch> read(std::span<std::byte> room) {
    if (ended_) return std::nullopt;
    const std::size_t width = cut_.info_.sample_bytes();
    const std::size_t most = std::min<std::uint64_t>(room.size() / width, last_ - position_);
    const Block block = stopped_ ? Block{.end = true} : cut_.source_.read(room.first(most * width));
    Batch batch;
    const std::optional<Band>& band = cut_.request_.band;
    if (band && !Tuning(cut_.info_, centre_).holds(*band)) {
      skipped_ += within(position_ + block.samples) - within(position_);
    } else if (open_ || block.samples > 0) {
      if (!std::exchange(open_, true)) batch.opening = opening();
      batch.samples = block.samples;
      batch.closes = block.end || block.then || position_ + block.samples == last_;
    }
    position_ += block.samples;
    batch.end = within(position_);
    ended_ = block.end || position_ == last_ || (block.then && position_ >= span_.end);
    if (block.then) {
      open_ = false;
      lost_ += block.then->lost.value_or(0);
      if (block.then->centre) centre_ = block.then->centre;
    }
    return batch;
  }

 private:
  std::uint64_t within(std::uint64_t place) const {
    return std::clamp(place, span_.first, span_.end);
  }

  Batch::Opening opening() const {
    const std::uint64_t first = within(position_);
    return {
        {first + lost_, centre_, cut_.info_.time_at(first)}, first, before_ - (first - position_)};
  }

  const Cut& cut_;
  const Span span_;
  const std::uint64_t before_, last_;
  std::uint64_t position_, lost_ = 0, skipped_ = 0;
  std::optional<double> centre_;
  bool open_ = false, ended_ = false;
  std::atomic<bool> stopped_ = false;
};

/// The device's part: it turns batches into results of the format that was asked for.
class Cut::Converter {
 public:
  Converter(const Cut& cut, const Device& device, std::size_t most_samples, std::uint64_t after)
      : most_results(cut.results_in(most_samples + after) + 2),
        cut_(cut),
        device_(device),
        settings_{{cut.info_.format, cut.info_.channels, cut.request_.channel.value_or(0),
                   cut.info_.swap_iq},
                  0,
                  cut.width_,
                  cut.ratio_,
                  most_samples},
        pack_(device, packing()),
        clipped_(device, std::vector<unsigned>{0}) {}

  void enqueue(Batch& batch, cl_mem input, cl_mem output) {
    const auto pack = [&](const Data& from, std::size_t count) {
      if (count == 0) return;
      pack_.enqueue(from, {output, batch.results},
                    {.arguments = {{"clipped", clipped_}}, .members = count});
      batch.results += count;
      given_ += count;
    };
    if (!cut_.filters_) return pack(input, batch.samples);
    if (batch.opening) open(*batch.opening);
    if (!converter_ || (batch.samples == 0 && !batch.closes)) return;
    const std::uint64_t wanted = cut_.results_in(batch.end - first_);
    const auto keep = [&](const DownConverter::Results& results) {
      pack(results.data, std::min<std::uint64_t>(results.count, wanted - given_));
    };
    keep(converter_->enqueue(input, batch.samples));
    const std::size_t piece =
        std::min<std::uint64_t>(converter_->cascade().after + 1, settings_.most_samples);
    while (batch.closes && given_ < wanted) keep(converter_->enqueue_silence(piece));
  }

  unsigned clipped_values() const { return clipped_.read<unsigned>()[0]; }

  const std::size_t most_results;

 private:
  /// A transform of one point changes nothing, so only its stages count.
  Problem packing() const {
    Problem problem =
        Problem::complex({1}).batch(most_results).on_store(spectrum::packing(cut_.result_.format));
    if (cut_.filters_) return problem;
    const double scale = spectrum::scale_of(cut_.info_.format);
    return problem.on_load(spectrum::unpacking(settings_.layout, true))
        .on_load({"scale", fmt::format("value *= {:a}f;", scale)});
  }

  void open(const Batch::Opening& opening) {
    if (const std::optional<Band>& band = cut_.request_.band) {
      settings_.centre = Tuning(cut_.info_, opening.capture.centre).offset_of(*band);
    }
    if (!converter_ || converter_->settings().centre != settings_.centre) {
      converter_.emplace(device_, settings_);
    }
    converter_->start(opening.capture.input_sample);
    for (std::uint64_t left = opening.missing; left > 0;) {
      const std::size_t piece = std::min<std::uint64_t>(left, settings_.most_samples);
      converter_->enqueue_silence(piece);
      left -= piece;
    }
    first_ = opening.first;
    given_ = 0;
  }

  const Cut& cut_;
  const Device device_;
  DownConverter::Settings settings_;
  const Plan pack_;
  const Buffer clipped_;
  std::optional<DownConverter> converter_;
  /// Where the open stretch's part of the region starts, and its results so far.
  std::uint64_t first_ = 0, given_ = 0;
};

Cut::Cut(Source& source, CutRequest request, const std::optional<Destination>& destination)
    : source_(source),
      info_(source.info()),
      request_(std::move(request)),
      span_(span_of(info_, request_.start_seconds, request_.duration_seconds)),
      result_{.name = destination ? destination->files[0] : "the result",
              .rate = info_.rate,
              .centre = info_.centre_at(span_.first),
              .hardware = info_.hardware,
              .antenna = info_.antenna,
              .gain_db = info_.gain_db,
              .option_names = info_.option_names},
      filters_(request_.band || (request_.rate && request_.rate != info_.rate)),
      keeps_breaks_(destination && destination->kind == Destination::Kind::sigmf) {
  info_.require_channel(request_.channel.value_or(0));
  for (const std::string& path : destination ? destination->files : std::vector<std::string>()) {
    for (const std::string& input : info_.files) {
      std::error_code absent;
      require(!std::filesystem::equivalent(path, input, absent), "{} is the input", path);
    }
  }
  require(span_.first < span_.end, "{} has no samples in the chosen time", info_.name);
  require(info_.rate || !request_.rate, "{}: a new rate needs the old one; pass {}", info_.name,
          info_.option_names.rate);
  if (filters_) {
    choose_band();
    choose_rate();
  }
  choose_format(destination);
}

void Cut::choose_band() {
  Tuning tuning(info_, result_.centre);
  if (!request_.band) {
    width_ = usual_share * std::min(request_.rate.value_or(0) / tuning.rate, 1.0);
    require(width_ >= Cascade::narrowest, "the rate is too low: the least from {} is {:g}",
            info_.name, Cascade::narrowest / usual_share * tuning.rate);
    return;
  }
  const Band& band = *request_.band;
  for (const Break& next :
       std::span(info_.break_after(span_.first), info_.break_after(span_.end - 1))) {
    if (const Tuning later(info_, next.centre); later.holds(band)) tuning = later;
  }
  tuning.require_band(band, info_);
  width_ = tuning.width_of(band);
  result_.centre = info_.rate ? std::optional(std::midpoint(band.low, band.high)) : std::nullopt;
}

void Cut::choose_rate() {
  ratio_ = Cascade::usual_decimation(width_);
  if (!info_.rate) return;
  const double input = *info_.rate, width = width_ * input;
  double rate = request_.rate.value_or(input / static_cast<double>(ratio_));
  // WAV files and most decoders take only whole rates.
  if (!request_.rate && ratio_ > 1 && rate != std::round(rate))
    rate = rounded_up_to_two_digits(rate);
  ratio_ = static_cast<long double>(input) / rate;
  result_.rate = rate;
  const double least = std::min(std::ceil(Cascade::least_oversampling * width - 1e-6), input);
  require(rate >= least || !request_.band,
          "a rate of {:.10g} is too low for a band of {:.10g} Hz: it takes {:.10g} or more, or a "
          "band of at most {:.10g} Hz",
          rate, width, least, std::floor(rate / Cascade::least_oversampling));
  require(rate == input || Cascade::least_oversampling * width <= input,
          "a band of {:.10g} Hz is too wide to change its rate: the widest is {:.10g} Hz", width,
          std::floor(input / Cascade::least_oversampling));
  require(rate <= most_oversampling * width,
          "a rate of {:.10g} is too high for a band of {:.10g} Hz: the highest is {:.10g}", rate,
          width, std::floor(most_oversampling * width));
}

void Cut::choose_format(const std::optional<Destination>& destination) {
  const bool complex = info_.format.complex || request_.band;
  const bool changes = filters_ || info_.swap_iq || (request_.channel && info_.channels > 1);
  SampleFormat usual = {.complex = complex};
  if (destination && destination->format) usual = *destination->format;
  if (!filters_ && (!destination || destination->holds(info_.format))) usual = info_.format;
  result_.format = request_.format.value_or(usual);
  require(result_.format.complex || !complex, "the result is complex, but {} is a real format",
          result_.format.name());
  copies_ = !changes && result_.format == info_.format;
  if (copies_) result_.channels = info_.channels;
  if (!copies_ && info_.channels > 1 && !request_.channel) {
    request_.warn(
        fmt::format("{} has {} channels, and only channel 0 is kept", info_.name, info_.channels));
  }
}

std::uint64_t Cut::results_in(std::uint64_t samples) const {
  // A whole number of results must not grow by the ratio's rounding.
  return static_cast<std::uint64_t>(std::ceil(samples / ratio_ * (1 - 1e-15L)));
}

void Cut::run(const std::function<Device()>& device, RecordingWriter& writer) {
  const Cascade cascade(width_, ratio_);
  const std::uint64_t before = cascade.before, after = cascade.after;
  Reader reader(*this, before, after);
  std::uint64_t written = 0, reached = span_.first;
  std::optional<Batch::Opening> opened;
  const auto write = [&](const Batch& batch, std::span<const std::byte> results) {
    if (batch.opening) opened = batch.opening;
    if (opened && batch.results > 0) {
      SigmfWriter::Capture capture = opened->capture;
      capture.input_sample = results_in(capture.input_sample);
      if (request_.band) capture.centre = result_.centre;
      if (capture.time) result_.stamps.push_back({written, *capture.time});
      writer.begin_capture(capture);
      stretches_.push_back({{opened->first}, written});
      opened.reset();
    }
    writer.append(results.first(batch.results * result_.sample_bytes()));
    written += batch.results;
    reached = batch.end;
    if (!opened && (batch.samples > 0 || batch.closes)) stretches_.back().span.end = reached;
    const auto total = span_.end < endless ? std::optional(span_.end - span_.first) : std::nullopt;
    if (!request_.progress(reached - span_.first, total)) reader.stop();
  };

  // A stream's batches are small, so that a decoder after it has little to wait for.
  const std::size_t batch_bytes = info_.samples ? 16 << 20 : 256 << 10;
  const auto fitting = static_cast<std::size_t>(batch_bytes * std::min(ratio_, 1.0L));
  const std::size_t most = std::min<std::uint64_t>(ceil_div(fitting, info_.sample_bytes()),
                                                   before + span_.end - span_.first + after);
  if (copies_) {
    std::vector<std::byte> bytes(most * info_.sample_bytes());
    while (std::optional<Batch> batch = reader.read(bytes)) {
      batch->results = batch->samples;
      write(*batch, bytes);
    }
  } else {
    const Device chosen = device();
    Converter converter(*this, chosen, most, after);
    // The results of a batch vary in number, so each batch is one item with a note of its own.
    std::array<Batch, 4> notes;
    std::size_t filled = 0, begun = 0, finished = 0;
    transfer::stream(
        chosen,
        {.input_bytes = most * info_.sample_bytes(),
         .output_bytes = converter.most_results * result_.sample_bytes(),
         .read = [&](std::span<std::byte> room) -> std::size_t {
           const std::optional<Batch> batch = reader.read(room);
           notes[filled++ % notes.size()] = batch.value_or(Batch());
           return batch ? 1 : 0;
         },
         .enqueue = [&](cl_mem input, cl_mem output,
                        auto) { converter.enqueue(notes[begun++ % notes.size()], input, output); },
         .write = [&](auto results, auto) { write(notes[finished++ % notes.size()], results); },
         .depth = info_.samples ? notes.size() : 1});
    if (const unsigned clipped = converter.clipped_values(); clipped > 0) {
      request_.warn(fmt::format("{} values do not fit in {}, and are clipped; floats hold them",
                                clipped, result_.format.name()));
    }
  }

  require(written > 0, "{} ended before the chosen time", info_.name);
  result_.samples = written;
  result_.annotations = annotations();
  writer.finish(result_.annotations);
  if (reader.skipped() > 0) {
    request_.warn(fmt::format("{} is tuned away from the band for {} samples, which are left out",
                              info_.name, reader.skipped()));
  }
  if (stretches_.size() > 1 && !keeps_breaks_) {
    request_.warn(
        fmt::format("{} has breaks, so {} stretches lie end to end in {}; only SigMF "
                    "marks where",
                    info_.name, stretches_.size(), result_.name));
  }
  if (info_.samples && reached < span_.end) {
    request_.warn(fmt::format("{} was cut only in part: {} of {} samples", info_.name,
                              reached - span_.first, span_.end - span_.first));
  }
}

std::vector<Annotation> Cut::annotations() const {
  const auto result_at = [&](std::uint64_t sample) -> std::uint64_t {
    const auto later = std::ranges::upper_bound(stretches_, sample, {},
                                                [](const Stretch& one) { return one.span.first; });
    if (later == stretches_.begin()) return 0;
    const auto& [span, first_result] = *std::prev(later);
    return first_result + results_in(std::min(sample, span.end) - span.first);
  };
  std::vector<Annotation> kept;
  for (Annotation annotation : info_.annotations) {
    const std::uint64_t first = annotation.first_sample, end = first + annotation.samples;
    annotation.first_sample = result_at(first);
    annotation.samples = result_at(end) - annotation.first_sample;
    // One that is briefer than a result stays, as a point.
    if (annotation.samples == 0 && (first < span_.first || first >= span_.end)) continue;
    if (annotation.band && filters_ && info_.rate) {
      const double centre = info_.centre_at(first).value_or(0), half = width_ * *info_.rate / 2;
      const Band band = request_.band.value_or(Band{centre - half, centre + half});
      annotation.band = {std::max(annotation.band->low, band.low),
                         std::min(annotation.band->high, band.high)};
      if (annotation.band->low > annotation.band->high) continue;
    }
    kept.push_back(std::move(annotation));
  }
  return kept;
}

}  // namespace grism::io
