#include "live/feed.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "support/arithmetic.hpp"
#include "support/fail.hpp"
#include "transfer/steps.hpp"

namespace grism::live {
namespace {

using namespace std::chrono_literals;

constexpr std::uint64_t most_history_bytes = 1 << 30, most_slack_bytes = 256 << 20;

std::size_t batch_of(const Device& device, const io::StreamInfo& info) {
  const std::size_t bytes = (device.info().type == DeviceInfo::Type::cpu ? 4U : 32U) << 20;
  return std::max<std::size_t>(
      std::min(bytes, device.info().max_allocation / 16) / info.sample_bytes(), 1);
}

std::unique_ptr<io::Sweeper> sweeper_of(const Device& device, io::Radio* radio,
                                        const Feed::Options& options) {
  if (!options.sweep) return nullptr;
  return std::make_unique<io::Sweeper>(transfer::with_own_queue(device), *radio, *options.sweep,
                                       options.warn);
}

/// A sweep is shown as a radio as wide as its band.
io::StreamInfo info_of(const io::Source& source, const io::Sweeper* sweeper) {
  io::StreamInfo info = source.info();
  if (sweeper == nullptr) return info;
  info.rate = sweeper->plan().wide_rate();
  info.centre = sweeper->plan().wide_centre();
  return info;
}

Feed::Options fitted(Feed::Options options, const io::StreamInfo& info) {
  const std::uint64_t most = most_history_bytes / info.sample_bytes();
  require(options.history <= most && options.longest_frame <= most,
          "{}: at most {} samples (1 GiB) can be kept from before an event or in one frame",
          info.name, most);
  options.look_back = std::min(options.look_back, most - options.history);
  return options;
}

std::size_t capacity_of(const Device& device, const io::StreamInfo& info,
                        const Feed::Options& options, std::size_t batch) {
  if (options.sweep) return 1;
  // What cannot wait gets a few seconds' room, for a slow disk or a busy machine.
  const double slack = info.samples ? 0 : 4 * info.rate.value_or(0);
  const double room = std::min<std::uint64_t>(most_slack_bytes, device.info().max_allocation / 4);
  // With whole batches in the ring, a file is always read in whole pages, which is faster.
  return round_up<std::size_t>(
      options.history + options.look_back + options.longest_frame + 3 * batch +
          static_cast<std::size_t>(std::min(slack, room / info.sample_bytes())),
      batch);
}

}  // namespace

std::uint64_t Stretch::samples_in(double seconds) const {
  return static_cast<std::uint64_t>(std::clamp(std::round(seconds * rate), 0.0, 0x1p60));
}

Feed::Feed(const Device& device, std::unique_ptr<io::Source> source, const Options& options)
    : source_(std::move(source)),
      radio_(dynamic_cast<io::Radio*>(source_.get())),
      sweeper_(sweeper_of(device, radio_, options)),
      info_(info_of(*source_, sweeper_.get())),
      options_(fitted(options, info_)),
      batch_(batch_of(device, info_)),
      capacity_(capacity_of(device, info_, options_, batch_)),
      ring_(device, capacity_ * info_.sample_bytes()),
      centre_(info_.centre),
      rate_(info_.rate.value_or(1)) {
  status_.loop = options.loop && info_.samples;
  if (radio_ != nullptr) status_.radio = radio_->facts();
  if (sweeps()) status_.sweeping = {std::make_shared<io::SweepPlan>(sweeper_->plan())};
  begin_stretch(0);
}

void Feed::start() {
  thread_ = std::jthread([this](const std::stop_token& stop) {
    try {
      sweeps() ? sweep(stop) : acquire(stop);
    } catch (const std::exception&) {
      steer([&] {
        failure_ = std::current_exception();
        stopped_ = status_.ended = true;
        begin_stretch(0);
      });
    }
  });
}

template <class Change>
void Feed::steer(Change change) {
  const std::lock_guard lock(mutex_);
  change();
  changed_.notify_all();
}

/// An empty stretch gives way to the new one.
void Feed::begin_stretch(std::optional<std::uint64_t> lost) {
  if (!stretches_.empty() && stretches_.back().first_index == written_) {
    const std::optional<std::uint64_t> earlier = stretches_.back().lost;
    lost = lost && earlier ? std::optional(*lost + *earlier) : std::nullopt;
    stretches_.pop_back();
  }
  stretches_.push_back({written_, status_.position, centre_, rate_, lost});
}

/// Samples that may be read into the ring now.
std::uint64_t Feed::room() const {
  const std::uint64_t kept = released_ - std::min(released_, options_.history + options_.look_back);
  const std::uint64_t free = capacity_ - (written_ - kept);
  // A radio that has overrun resumes with room to spare, and not for a few samples at a time.
  if (status_.ended || (overrun_ && free < batch_)) return 0;
  std::uint64_t most = std::min<std::uint64_t>(
      {free, capacity_ - written_ % capacity_, batch_, options_.most_samples - written_});
  if (!info_.samples) return most;
  // The next batch is read while this one is analysed, and in a hurry a third crosses the bus
  // between them. More would delay a pause or a seek.
  if (written_ >= std::max(released_, wanted_) + (hurries() ? 2 : 1) * batch_) return 0;
  if (options_.speed > 0) most = std::min<double>(most, 1 + 0.01 * rate_ * options_.speed);
  return status_.paused ? std::min(most, glimpse_) : most;
}

void Feed::acquire(const std::stop_token& stop) {
  const std::size_t width = info_.sample_bytes();
  std::vector<std::byte> spill(radio_ != nullptr ? 1 << 20 : 0);
  Clock::time_point due = Clock::now();
  std::unique_lock lock(mutex_);
  const auto asked = [&] { return stopped_ || requests_ != Requests(); };
  while (changed_.wait(lock, stop, [&] { return asked() || room() > 0 || radio_ != nullptr; }) &&
         !stop.stop_requested() && !stopped_) {
    if (asked()) {
      const Requests requests = std::exchange(requests_, {});
      lock.unlock();
      obey(requests);
      lock.lock();
      continue;
    }
    const std::uint64_t count = room();
    const std::span<std::byte> into =
        count > 0 ? ring_.bytes().subspan(written_ % capacity_ * width, count * width) : spill;
    lock.unlock();
    const io::Block block = source_->read(into);
    lock.lock();
    if (stopped_) return;
    account(block, count == 0);
    changed_.notify_all();
    if (info_.samples && options_.speed > 0) {
      const std::chrono::duration<double> lasts(block.samples / (rate_ * options_.speed));
      due = std::max(due, Clock::now() - 100ms) +
            std::chrono::duration_cast<Clock::duration>(std::min(lasts, {3600s}));
      changed_.wait_until(lock, stop, due, asked);
    }
  }
}

void Feed::sweep(const std::stop_token& stop) {
  using Done = io::Sweeper::Done;
  double looked_at = 0, lost_seconds = 0;
  spectrum::Quality before;
  std::unique_lock lock(mutex_);
  while (!stop.stop_requested() && !stopped_) {
    const Requests requests = std::exchange(requests_, {});
    lock.unlock();
    obey_in_sweep(requests);
    const Done done = sweeper_->advance();
    lock.lock();
    status_.radio = radio_->facts();
    status_.trouble = radio_->trouble();
    status_.gaps = status_.unmeasured_gaps = sweeper_->drop_outs().count;
    Sweeping& sweeping = *status_.sweeping;
    sweeping.progress = sweeper_->progress();
    const double now = sweeper_->seconds();
    if (done == Done::nothing || (done == Done::tuning && now < looked_at + 0.2)) continue;

    const spectrum::Quality& quality = sweeper_->quality();
    const spectrum::Quality fresh{.values = quality.values - before.values,
                                  .clipped_values = quality.clipped_values - before.clipped_values};
    offer({sweeping.plan, sweeper_->sweep(), done == Done::sweep, fresh.overloaded(),
           now - std::exchange(looked_at, now), sweeper_->drop_outs().seconds - lost_seconds,
           quality, sweeper_->samples()});
    if (done != Done::sweep) continue;
    before = quality;
    lost_seconds = sweeper_->drop_outs().seconds;
    ++sweeping.sweeps;
    sweeping.seconds = sweeper_->sweep().seconds();
    sweeping.seen_share = sweeper_->sweep().seen_share();
  }
}

void Feed::obey_in_sweep(const Requests& requests) {
  if (requests.gain) radio_->set_gain(*requests.gain);
  const io::SweepRequest& old = sweeper_->request();
  io::SweepRequest request = old;
  if (requests.sweep) {
    const auto& [settings, every] = *requests.sweep;
    request.analyser.fft_size = settings.fft_size;
    request.analyser.window = settings.window;
    request.analyser.overlap = settings.overlap;
    request.every = every;
  }
  if (requests.centre) {
    const double half = (old.band.high - old.band.low) / 2;
    request.band = {*requests.centre - half, *requests.centre + half};
  }
  if (!requests.centre && request.analyser == old.analyser && request.every == old.every) return;
  try {
    sweeper_->change(request);
    steer([&] { status_.sweeping->plan = std::make_shared<io::SweepPlan>(sweeper_->plan()); });
  } catch (const Error& error) {
    options_.warn(error.what());
  }
}

/// If looks come faster than they are taken, one at an unfinished sweep gives way first.
void Feed::offer(Look look) {
  if (!looks_.empty() && (!looks_.back().whole || looks_.size() == 4)) looks_.pop_back();
  looks_.push_back(std::move(look));
  changed_.notify_all();
}

std::optional<Feed::Look> Feed::take_look() {
  std::unique_lock lock(mutex_);
  if (!changed_.wait_for(lock, 15ms, [&] { return !looks_.empty(); })) return std::nullopt;
  Look look = std::move(looks_.front());
  looks_.pop_front();
  return look;
}

void Feed::set_sweep(const AnalyserSettings& settings, double every) {
  const std::pair asked(settings, every);
  steer([&] {
    if (std::exchange(asked_sweep_, asked) != asked) requests_.sweep = asked;
  });
}

void Feed::obey(const Requests& requests) {
  if (radio_ != nullptr) {
    if (requests.gain) radio_->set_gain(*requests.gain);
    if (requests.centre) radio_->tune(*requests.centre);
    return;
  }
  if (requests.position) source_->seek(*requests.position);
  steer([&] {
    if (requests.position) {
      status_.position = *requests.position;
      status_.ended = false;
      if (!info_.breaks.empty()) centre_ = info_.centre_at(*requests.position);
      glimpse_ = static_cast<std::uint64_t>(0.05 * rate_) +
                 std::max<std::uint64_t>(requests.frame, 1 << 16);
    }
    if (requests.centre) centre_ = requests.centre;
    rate_ = requests.rate.value_or(rate_);
    begin_stretch(0);
  });
}

void Feed::account(const io::Block& block, bool dropped) {
  Stretch& stretch = stretches_.back();
  if (radio_ != nullptr) {
    status_.radio = radio_->facts();
    status_.trouble = radio_->trouble();
    if (stretch.first_index == written_) {
      stretch.time = std::chrono::system_clock::now() -
                     std::chrono::microseconds(std::llround(1e6 * block.samples / rate_));
    }
  }
  status_.position += block.samples;
  glimpse_ -= std::min<std::uint64_t>(glimpse_, block.samples);
  if (!dropped) {
    written_ += block.samples;
    overrun_ = false;
  } else if (block.samples > 0) {
    if (!std::exchange(overrun_, true)) ++status_.gaps;
    status_.dropped += block.samples;
    begin_stretch(block.samples);
  }
  if (block.then) {
    const std::optional<std::uint64_t> lost = block.then->lost;
    if (lost != 0U) ++status_.gaps;
    if (!lost) ++status_.unmeasured_gaps;
    status_.dropped += lost.value_or(0);
    // A recording's positions stay those of its file.
    if (radio_ != nullptr) status_.position += lost.value_or(0);
    centre_ = block.then->centre;
    begin_stretch(lost);
  }
  if (block.end && status_.loop) {
    requests_.position = 0;
  } else if (block.end || written_ == options_.most_samples) {
    status_.ended = true;
    stopped_ = !info_.samples;
    begin_stretch(0);
  }
}

Feed::Supply Feed::wait(std::uint64_t wanted_end) {
  std::unique_lock lock(mutex_);
  wanted_ = wanted_end;
  changed_.notify_all();
  changed_.wait_for(lock, 15ms, [&] { return written_ >= wanted_end || stretches_.size() > 1; });
  const bool closed = stretches_.size() > 1;
  return {stretches_[0], closed ? stretches_[1].first_index : written_, closed,
          written_ > std::max(released_ + batch_, wanted_end)};
}

std::uint64_t Feed::written() const {
  const std::lock_guard lock(mutex_);
  return written_;
}

std::array<std::span<const std::byte>, 2> Feed::bytes(std::uint64_t first,
                                                      std::uint64_t end) const {
  const std::size_t width = info_.sample_bytes(), start = first % capacity_;
  const std::size_t before_wrap = std::min<std::uint64_t>(end - first, capacity_ - start);
  return {ring_.bytes().subspan(start * width, before_wrap * width),
          ring_.bytes().first((end - first - before_wrap) * width)};
}

void Feed::release(std::uint64_t index) {
  steer([&] { released_ = std::max(released_, index); });
}

void Feed::release_stretch() {
  steer([&] {
    stretches_.pop_front();
    released_ = stretches_[0].first_index;
  });
}

bool Feed::exhausted() const {
  const std::lock_guard lock(mutex_);
  if (!status_.ended || stretches_.size() > 1) return false;
  if (failure_) std::rethrow_exception(failure_);
  return true;
}

void Feed::tune(double centre) {
  steer([&] { requests_.centre = centre; });
}

void Feed::set_rate(double rate) {
  steer([&] { requests_.rate = rate; });
}

void Feed::set_gain(double decibels) {
  steer([&] { requests_.gain = decibels; });
}

void Feed::pause(bool paused) {
  steer([&] {
    status_.paused = paused;
    glimpse_ = 0;
    if (!paused && status_.ended && info_.samples) requests_.position = 0;
  });
}

void Feed::loop(bool loop) {
  steer([&] {
    status_.loop = loop && info_.samples;
    if (status_.loop && status_.ended) requests_.position = 0;
  });
}

void Feed::seek(std::uint64_t position, std::uint64_t frame) {
  if (!info_.samples) return;
  steer([&] {
    requests_.position = std::min(position, *info_.samples - 1);
    requests_.frame = frame;
  });
}

void Feed::stop() {
  steer([&] {
    stopped_ = status_.ended = true;
    begin_stretch(0);
  });
}

Feed::Status Feed::status() const {
  const std::lock_guard lock(mutex_);
  return status_;
}

std::optional<double> Feed::gain_db() const {
  const std::lock_guard lock(mutex_);
  return status_.radio ? status_.radio->gain_db : info_.gain_db;
}

std::string losses_text(const Feed::Status& status) {
  if (status.gaps == 0) return {};
  const char* plural = status.gaps == 1 ? "" : "s";
  if (status.dropped == 0) return fmt::format("{} gap{} of unknown length", status.gaps, plural);
  return fmt::format("{}{} samples dropped in {} gap{}",
                     status.unmeasured_gaps > 0 ? "more than " : "", status.dropped, status.gaps,
                     plural);
}

}  // namespace grism::live
