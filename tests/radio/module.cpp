// A SoapySDR module for tests: a radio that hears one tone of -20 dBFS at 100.2 MHz, in real time.
// It appends every setting to radio.log, and is unplugged while a file named "unplugged" exists.
// Its device string takes `native` (CS16 of 12 bits, CS8 or CF32), `overrun_at` (a sample, after
// which 5000 are lost) and `untimed`.

#include <SoapySDR/Device.hpp>
#include <SoapySDR/Registry.hpp>

#include <chrono>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <numbers>
#include <thread>

namespace {

using Clock = std::chrono::steady_clock;
using Names = std::vector<std::string>;
using SoapySDR::Kwargs;
using SoapySDR::Stream;
using std::size_t;

template <class Value>
void note(const std::string& name, const Value& value) {
  std::ofstream log("radio.log", std::ios::app);
  log.precision(12);
  log << name << ' ' << value << '\n';
}

class TestRadio : public SoapySDR::Device {
 public:
  explicit TestRadio(const Kwargs& items)
      : native_(items.contains("native") ? items.at("native") : "CS16"),
        overrun_at_(items.contains("overrun_at") ? std::stoll(items.at("overrun_at")) : -1),
        timed_(!items.contains("untimed")) {
    note("serial", items.at("serial"));
  }

  void setFrequency(int, size_t, double hertz, const Kwargs&) override {
    note("frequency", centre_ = hertz);
  }
  double getFrequency(int, size_t) const override { return centre_; }
  SoapySDR::RangeList getFrequencyRange(int, size_t) const override { return {{1e6, 2e9}}; }
  void setSampleRate(int, size_t, double rate) override { note("rate", rate_ = rate); }
  double getSampleRate(int, size_t) const override { return rate_; }
  SoapySDR::RangeList getSampleRateRange(int, size_t) const override { return {{1e5, 20e6}}; }
  void setGain(int, size_t, double decibels) override { note("gain", gain_ = decibels); }
  void setGain(int, size_t, const std::string& stage, double decibels) override {
    note(stage, decibels);
  }
  double getGain(int, size_t) const override { return gain_; }
  SoapySDR::Range getGainRange(int, size_t) const override { return {0, 50}; }
  Names listGains(int, size_t) const override { return {"LNA", "VGA"}; }
  Names listAntennas(int, size_t) const override { return {"RX1", "RX2"}; }
  void setAntenna(int, size_t, const std::string& name) override { note("antenna", name); }
  void setFrequencyCorrection(int, size_t, double ppm) override { note("ppm", ppm); }
  void writeSetting(const std::string& key, const std::string& value) override { note(key, value); }

  std::string getNativeStreamFormat(int, size_t, double& full_scale) const override {
    full_scale = native_ == "CS16" ? 2048 : native_ == "CS8" ? 128 : 1;
    return native_;
  }
  Stream* setupStream(int, const std::string& format, const std::vector<size_t>&,
                      const Kwargs&) override {
    note("format", format);
    return reinterpret_cast<Stream*>(this);
  }
  int activateStream(Stream*, int, long long, size_t) override {
    start_ = Clock::now();
    return 0;
  }

  int readStream(Stream*, void* const* buffers, size_t count, int& flags, long long& time_ns,
                 long) override {
    if (std::filesystem::exists("unplugged")) return SOAPY_SDR_STREAM_ERROR;
    if (sample_ == overrun_at_) {
      sample_ += 5000;
      return SOAPY_SDR_OVERFLOW;
    }
    count = std::min<size_t>(count, sample_ < overrun_at_ ? overrun_at_ - sample_ : count);
    count = std::min<size_t>(count, 4096);
    flags = timed_ ? SOAPY_SDR_HAS_TIME : 0;
    time_ns = std::llround(sample_ * 1e9 / rate_);
    std::this_thread::sleep_until(start_ + std::chrono::nanoseconds(time_ns));
    const double turns = (100.2e6 - centre_) / rate_, level = std::abs(turns) < 0.5 ? 0.1 : 0;
    for (size_t i = 0; i < count; ++i, ++sample_) {
      const double phase = 2 * std::numbers::pi * turns * static_cast<double>(sample_);
      store(buffers[0], 2 * i, level * std::cos(phase));
      store(buffers[0], 2 * i + 1, level * std::sin(phase));
    }
    return static_cast<int>(count);
  }

 private:
  void store(void* buffer, size_t index, double value) const {
    if (native_[2] == '1') {
      static_cast<std::int16_t*>(buffer)[index] = static_cast<short>(std::lround(value * 2048));
    } else if (native_[2] == '8') {
      static_cast<std::int8_t*>(buffer)[index] = static_cast<signed char>(std::lround(value * 128));
    } else {
      static_cast<float*>(buffer)[index] = static_cast<float>(value);
    }
  }

  const std::string native_;
  const long long overrun_at_;
  const bool timed_;
  double centre_ = 100e6, rate_ = 1.024e6, gain_ = 0;
  long long sample_ = 0;
  Clock::time_point start_;
};

SoapySDR::KwargsList find(const Kwargs& wanted) {
  SoapySDR::KwargsList radios;
  for (const std::string serial : {"00000001", "00000002"}) {
    if (std::filesystem::exists("unplugged")) break;
    if (wanted.contains("serial") && wanted.at("serial") != serial) continue;
    radios.push_back({{"serial", serial}, {"label", "Test radio " + serial}});
  }
  return radios;
}

// Under the name of the RTL-SDR driver, so that `rtl=0` finds it.
const SoapySDR::Registry entry(
    "rtlsdr", find, [](const Kwargs& items) -> SoapySDR::Device* { return new TestRadio(items); },
    SOAPY_SDR_ABI_VERSION);

}  // namespace
