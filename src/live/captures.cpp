#include "live/captures.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "io/recordings/writers.hpp"
#include "io/times.hpp"

namespace grism::live {

io::SigmfWriter::Capture capture_at(const Feed& feed, const Stretch& stretch, std::uint64_t index) {
  const std::uint64_t position = stretch.position(index);
  return {position, stretch.centre,
          stretch.time ? io::time_after(*stretch.time, (index - stretch.first_index) / stretch.rate)
                       : feed.info().time_at(position)};
}

io::Annotation Catch::annotation() const {
  return {position, samples, band, fmt::format("{:.1f} dBFS", dbfs)};
}

Captures::Captures(const Device& device, const Feed& feed, CapturePlan plan, std::size_t channel,
                   Report report, io::Warn warn)
    : feed_(feed), plan_(std::move(plan)), report_(std::move(report)), warn_(std::move(warn)) {
  if (plan_.narrow) narrower_.emplace(device, channel, warn_);
}

std::uint64_t Captures::stop_of(const Open& open, const Stretch& stretch) const {
  return std::min(open.event.end_index, open.limit) + stretch.samples_in(plan_.post_seconds);
}

void Captures::add(std::vector<Event> events, const Stretch& stretch, std::uint64_t released,
                   std::uint64_t end) {
  writing_.wait();
  report();
  if (events.empty() && open_.empty()) return;
  if (plan_.folder.empty()) {
    follow(events, stretch, released, end);
    return report();
  }
  writing_.start([=, this, events = std::move(events)] { follow(events, stretch, released, end); });
}

void Captures::follow(std::span<const Event> events, const Stretch& stretch, std::uint64_t released,
                      std::uint64_t end) {
  std::map<std::uint64_t, Open*> known;
  for (Open& open : open_) {
    if (!open.event.over) known[open.event.id] = &open;
  }
  for (const Event& event : events) {
    Open*& open = known[event.id];
    if (open == nullptr) {
      if (event.withdrawn) continue;
      open = &open_.emplace_back();
      const std::uint64_t first =
          plan_.folder.empty()
              ? event.first_index
              : std::max(event.first_index, released - std::min(released, feed_.look_back()));
      open->first = open->written =
          first - std::min(first - stretch.first_index, stretch.samples_in(plan_.pre_seconds));
      if (event.unbounded) open->limit = first + stretch.samples_in(plan_.longest_seconds);
    }
    open->event = event;
  }
  for (auto next = open_.begin(); next != open_.end();) {
    const auto open = next++;
    const Event& event = open->event;
    if (!open->saved && !event.withdrawn) {
      // An event that is not over may yet need all of them. What it does not is cut off later.
      const bool bounded = event.over || event.end_index >= open->limit;
      const std::uint64_t stop = bounded ? stop_of(*open, stretch) : UINT64_MAX;
      write(*open, stretch, std::min(end, stop));
      if (open->written >= stop) save(*open, stretch);
    }
    if (event.withdrawn || (event.over && open->saved)) {
      describe(open->caught, event, stretch);
      finished_.splice(finished_.end(), open_, open);
    }
  }
}

void Captures::close(const Stretch& stretch, std::uint64_t end) {
  writing_.wait();
  report();
  while (!open_.empty()) {
    Open& open = open_.front();
    open.event.over = true;
    if (!open.saved) {
      write(open, stretch, std::min(end, stop_of(open, stretch)));
      save(open, stretch);
    }
    describe(open.caught, open.event, stretch);
    finished_.splice(finished_.end(), open_, open_.begin());
    report();
  }
}

void Captures::report(bool all) {
  if (!all && writing()) return;
  writing_.wait();
  for (; !finished_.empty(); finished_.pop_front()) {
    Open& open = finished_.front();
    Catch& caught = open.caught;
    if (open.narrowed.valid()) {
      if (!all && open.narrowed.wait_for(std::chrono::seconds(0)) != std::future_status::ready) {
        return;
      }
      caught.lost = open.narrowed.get();
      if (!caught.lost.empty()) caught.file.clear();
    }
    if (!open.event.withdrawn) {
      report_(caught);
    } else if (!caught.file.empty()) {
      for (const std::string& file : io::Destination(caught.file).files) std::remove(file.c_str());
    }
  }
}

std::vector<Catch> Captures::unreported(const Stretch& stretch) {
  writing_.wait();
  std::vector<Catch> catches;
  for (const Open& open : finished_) {
    if (!open.event.withdrawn) catches.push_back(open.caught);
  }
  for (const Open& open : open_) describe(catches.emplace_back(), open.event, stretch);
  return catches;
}

void Captures::describe(Catch& caught, const Event& event, const Stretch& stretch) const {
  caught.position = stretch.position(event.first_index);
  caught.samples = event.end_index - event.first_index;
  caught.seconds = static_cast<double>(caught.position) / stretch.rate;
  caught.duration = static_cast<double>(caught.samples) / stretch.rate;
  caught.time = capture_at(feed_, stretch, event.first_index).time;
  caught.hertz = event.hertz;
  caught.bandwidth = event.bandwidth_hz;
  caught.band = {event.lowest_hz, event.highest_hz};
  caught.dbfs = 10 * std::log10(event.power);
  const double snr_db = 10 * std::log10(event.power / event.noise);
  if (std::isfinite(snr_db)) caught.snr_db = snr_db;
}

void Captures::write(Open& open, const Stretch& stretch, std::uint64_t end) const {
  if (end <= open.written) return;
  const std::uint64_t first = std::exchange(open.written, end);
  if (plan_.folder.empty() || !open.caught.lost.empty()) return;
  try {
    if (!open.writer) {
      const auto start = capture_at(feed_, stretch, open.event.first_index);
      const std::string name =
          fmt::format("event-{}-{:012}", io::time_stamp(start.time), start.input_sample);
      open.writer.emplace(std::filesystem::path(plan_.folder) / name, feed_.info(), stretch.rate,
                          feed_.gain_db());
      open.writer->begin_capture(capture_at(feed_, stretch, first));
    }
    for (const auto& part : feed_.bytes(first, end)) open.writer->append(part);
  } catch (const Error& error) {
    open.caught.lost = error.what();
    open.writer.reset();
  }
}

void Captures::save(Open& open, const Stretch& stretch) {
  const Event& event = open.event;
  const std::uint64_t stop = stop_of(open, stretch);
  Catch& caught = open.caught;
  describe(caught, event, stretch);
  caught.cut = open.written < stop;
  open.saved = true;
  if (open.writer) {
    try {
      io::Annotation annotation = caught.annotation();
      annotation.first_sample = std::max(event.first_index, open.first) - open.first;
      annotation.samples = std::max(event.end_index, open.first + annotation.first_sample) -
                           open.first - annotation.first_sample;
      open.writer->annotate(annotation);
      caught.file = open.writer->finish(stop - std::min(stop, open.first));
    } catch (const Error& error) {
      caught.lost = error.what();
    }
    open.writer.reset();
  }
  if (narrower_ && !caught.file.empty()) {
    // A trigger's box holds only its strongest bins.
    const double more = std::max(caught.bandwidth - (caught.band.high - caught.band.low), 0.0) / 2;
    open.narrowed = narrower_->add(caught.file, {caught.band.low - more, caught.band.high + more});
  }
  if (event.over) return;
  warn_(
      fmt::format("{}: the emission at {:.0f} Hz has lasted {:g} s, and is printed when it ends{}",
                  feed_.info().name, caught.hertz, plan_.longest_seconds,
                  caught.file.empty() ? "" : "; its start is in " + caught.file));
}

}  // namespace grism::live
