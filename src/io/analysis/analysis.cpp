#include "io/analysis/analysis.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "io/analysis/job.hpp"
#include "io/analysis/periods.hpp"
#include "spectrum/warm_up.hpp"
#include "support/fail.hpp"
#include "transfer/steps.hpp"

namespace grism::io {
namespace {

/// Keeps the device at most two batches behind the reading. With large frames that overlap a lot,
/// a few megabytes are minutes of work, which whoever stops the run would have to wait for.
class Pacer {
 public:
  Pacer(const Device& device, const AnalyserSettings& settings) : device_(device) {
    // Points that take about a tenth of a second. A clock would do too, but sums would then be
    // grouped differently from run to run.
    const std::uint64_t points = std::uint64_t{device.info().compute_units}
                                 << (device.info().type == DeviceInfo::Type::cpu ? 20 : 24);
    room_ = batch_ = std::max<std::uint64_t>(points / settings.fft_size, 1) * settings.hop();
  }

  /// The samples that the present batch still takes.
  std::uint64_t room() const { return room_; }

  void count(Analyser& analyser, std::uint64_t samples) {
    room_ -= std::min(room_, samples);
    if (room_ != 0) return;
    room_ = batch_;
    analyser.flush();
    opencl::Event earlier = std::exchange(done_, transfer::mark(device_, "follow the analysis"));
    transfer::await(earlier, "follow the analysis", device_);
  }

 private:
  const Device& device_;
  std::uint64_t batch_, room_;
  opencl::Event done_;
};

/// Gathers the traces of one period after another.
class Periods {
 public:
  Periods(const Analysis& blank, double seconds, const PeriodEnded& ended)
      : period_(blank), first_(blank.survey.extent.first_sample), ended_(ended) {
    const StreamInfo& info = blank.info;
    require(info.rate.has_value(), "{}: periods of time need the sample rate; pass {}", info.name,
            info.option_names.rate);
    samples_ = std::min<double>(seconds * *info.rate, endless);
    const std::size_t frame = blank.survey.settings.span();
    require(samples_ >= frame, "a period of {:g} s is shorter than one frame, which takes {:g} s",
            seconds, frame / *info.rate);
    period_.survey.settings.density_levels = 0;
  }

  std::uint64_t end() const { return first_ + std::llround((count_ + 1) * samples_); }

  /// Copies only the traces, and leaves the spectrum as it was.
  void add(Spectrum& spectrum, const Survey::Visit& visit) {
    Spectrum::Density density = std::exchange(spectrum.density, {});
    Spectrum::Waterfall waterfall = std::exchange(spectrum.waterfall, {});
    period_.survey.add(spectrum, visit);
    spectrum.density = std::move(density);
    spectrum.waterfall = std::move(waterfall);
  }

  void report(const Analysis& so_far, std::uint64_t position) {
    Survey& survey = period_.survey;
    survey.extent.end_sample = position;
    ended_(so_far, period_);
    survey.bins.clear();
    survey.extent.first_sample = position;
    ++count_;
  }

 private:
  Analysis period_;
  std::uint64_t first_, count_ = 0;
  double samples_ = 0;
  const PeriodEnded& ended_;
};

/// Feeds parts to an analyser, and adds what it sees to an analysis.
class Run {
 public:
  Run(const Device& device, Analysis& analysis, bool exact_rows, const Progress& progress,
      Periods* periods = nullptr)
      : device_(device),
        analysis_(analysis),
        survey_(analysis.survey),
        exact_rows_(exact_rows),
        progress_(progress),
        periods_(periods),
        pacer_(device, survey_.settings) {}

  /// `source` begins at sample `origin` of the whole. Returns false if the input ended early.
  bool analyse(Source& source, std::uint64_t origin, const Part& part, const Job::Head& head = {}) {
    prepare_analyser(part);
    const std::size_t width = part.format.bytes() * part.channels;
    const auto shift = [&] {
      return analysis_.shift_of(source.info().centre_at(position_ - origin));
    };
    position_ = part.first;
    visit_ = {.shift = shift(), .offset = position_ - pushed_};
    if (head.bytes.empty()) source.seek(position_ - origin);
    const std::uint64_t own_end = part.end - part.overhang;
    std::optional<Spectrum> before_overhang;
    for (Block block = push_head(head, width);;
         block = read(source, width, position_ < own_end ? own_end : part.end)) {
      position_ += block.samples;
      pushed_ += block.samples;
      if (part.overhang > 0 && position_ == own_end) before_overhang = analyser_->result();
      if (block.then && position_ < std::min(part.recording_end, survey_.extent.end_sample)) {
        cross(*block.then, shift());
      }
      if (position_ == period_end()) end_period();
      if (block.end || position_ == part.end || !go_on()) break;
    }
    analyser_->gap();
    end_visit(before_overhang);
    return position_ == part.end;
  }

  std::uint64_t position() const { return position_; }

 private:
  void prepare_analyser(const Part& part) {
    AnalyserSettings settings = survey_.settings;
    settings.format = part.format;
    settings.channels = part.channels;
    if (analyser_ && settings == settings_) return;
    analyser_.emplace(device_, settings_ = settings);
    pushed_ = 0;
    if (analysis_.info.samples) return;
    const std::uint64_t room = analyser_->acquire().size() / (part.format.bytes() * part.channels);
    spectrum::warm_up(*analyser_, settings, settings.span() + std::min(pacer_.room(), room));
  }

  /// It may hold several periods. Returns the block that is left after them.
  Block push_head(const Job::Head& head, std::size_t width) {
    Block rest = head.block;
    while (rest.samples > period_end() - position_) {
      const std::uint64_t samples = period_end() - position_;
      analyser_->push(std::span(head.bytes).last(rest.samples * width).first(samples * width));
      rest.samples -= samples;
      position_ += samples;
      pushed_ += samples;
      end_period();
    }
    analyser_->push(std::span(head.bytes).last(rest.samples * width));
    return rest;
  }

  std::uint64_t period_end() const { return periods_ != nullptr ? periods_->end() : UINT64_MAX; }

  /// A frame counts in the period in which it ends.
  void end_period() {
    end_visit();
    periods_->report(analysis_, position_);
  }

  Block read(Source& source, std::size_t width, std::uint64_t end) {
    end = std::min(end, period_end());
    const std::span<std::byte> room = analyser_->acquire();
    const std::uint64_t samples = std::min({room.size() / width, end - position_, pacer_.room()});
    const Block block = source.read(room.first(samples * width));
    analyser_->commit(block.samples * width);
    pacer_.count(*analyser_, block.samples);
    return block;
  }

  bool go_on() {
    // A file soon gives its first frame, without which there would be nothing to keep.
    const std::uint64_t done = position_ - survey_.extent.first_sample;
    if (analysis_.info.samples && done < settings_.fft_size) return true;
    // Whoever hears of progress may ask for a prompt end, which a driver that compiles kernels at
    // their first launch would hold up.
    if (analysis_.info.samples && !std::exchange(launched_, true)) {
      analyser_->flush();
      device_.finish();
    }
    const bool ends = survey_.extent.end_sample < endless;
    return progress_(done, ends ? std::optional(analysis_.samples()) : std::nullopt);
  }

  void cross(const Break& next, std::int64_t shift) {
    analysis_.lost_samples += next.lost.value_or(0);
    if (next.lost != 0U) ++analysis_.gaps;
    // The time axis stays the file's own, on which annotations and times in seconds count.
    analyser_->gap();
    if (shift == visit_.shift && !exact_rows_) return;
    end_visit();
    visit_.shift = shift;
  }

  void end_visit(const std::optional<Spectrum>& before_overhang = {}) {
    visit_.end_sample = position_;
    Spectrum result = analyser_->result();
    if (before_overhang) {
      result.values = before_overhang->values;
      result.clipped_values = before_overhang->clipped_values;
    }
    if (periods_ != nullptr) periods_->add(result, visit_);
    survey_.add(std::move(result), visit_);
    analyser_->reset();
    // A sweep may make millions of visits, each with a row, and a picture shows a few hundred.
    if (!exact_rows_) survey_.limit_rows(std::max<std::size_t>(4 * settings_.waterfall_rows, 2048));
  }

  const Device& device_;
  Analysis& analysis_;
  Survey& survey_;
  const bool exact_rows_;
  const Progress& progress_;
  Periods* const periods_;
  Pacer pacer_;
  AnalyserSettings settings_;
  std::optional<Analyser> analyser_;
  std::uint64_t position_ = 0, pushed_ = 0;
  bool launched_ = false;
  Survey::Visit visit_;
};

}  // namespace

std::int64_t Analysis::shift_of(std::optional<double> centre) const {
  if (!centre || !info.centre || !info.rate) return 0;
  const double bins = (*centre - *info.centre) / *info.rate * survey.settings.fft_size;
  require(std::abs(bins) < endless, "{}: its captures lie too far apart in frequency", info.name);
  return std::llround(bins);
}

void Analysis::merge(const Analysis& later) {
  survey.merge(later.survey);
  gaps += later.gaps;
  lost_samples += later.lost_samples;
}

void Analysis::report(const Warn& warn) const {
  spectrum::require_valid_frames(survey.quality, info.name);
  require(survey.quality.spectra != 0, "{} is shorter than one frame: it has {} samples{}, and {}",
          info.name, samples(), gaps != 0 ? " with gaps among them" : "",
          frame_needs(survey.settings, info, samples()));
  for (const spectrum::Warning& warning : spectrum::warnings(survey.quality, info.name)) {
    warn(warning.text);
  }
  if (gaps != 0) {
    warn(fmt::format("{} has {} gap{}{}; no frame spans one", info.name, gaps, gaps == 1 ? "" : "s",
                     lost_samples != 0 ? fmt::format(", with {} samples lost", lost_samples) : ""));
  }
  // Whoever passes an array knows that it has no rate.
  if (!info.rate && !info.files.empty()) {
    warn(
        fmt::format("{}: the sample rate is unknown, so frequencies are fractions of the rate; "
                    "pass {} to get hertz",
                    info.name, info.option_names.rate));
  }
}

Analysis analyse(const Device& device, Source& source, const AnalysisRequest& request) {
  return analyse_in_periods(device, source, request, 0, {});
}

Analysis analyse_in_periods(const Device& device, Source& source, const AnalysisRequest& request,
                            double seconds, const PeriodEnded& period_ended) {
  const Job job(source, request);
  Analysis analysis = job.blank();
  const auto periods =
      period_ended ? std::make_unique<Periods>(analysis, seconds, period_ended) : nullptr;
  Run run(device, analysis, request.exact_rows, request.progress, periods.get());
  for (const Part& part : job.parts()) {
    if (!run.analyse(source, 0, part, job.head())) break;
  }
  if (periods) periods->report(analysis, run.position());
  const std::uint64_t asked = analysis.samples();
  analysis.survey.extent.end_sample = run.position();
  analysis.report(request.warn);
  if (analysis.info.samples && analysis.samples() < asked) {
    request.warn(fmt::format("{} was analysed only in part: {} of {} samples", analysis.info.name,
                             analysis.samples(), asked));
  }
  return analysis;
}

Analysis analyse_part(const Device& device, Analysis blank, const Part& part,
                      const SourceOptions& options, const Progress& progress) {
  const std::unique_ptr<Source> source =
      reopen(part.input, options, part.recording_end - part.recording_start);
  if (!Run(device, blank, true, progress).analyse(*source, part.recording_start, part)) {
    fail(Error::Kind::io, "{} ended before the part that was to be analysed", part.input);
  }
  return blank;
}

}  // namespace grism::io
