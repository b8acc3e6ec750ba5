#pragma once

#include <functional>
#include <span>

#include "grism/samples.hpp"

namespace grism::spectrum {

/// The largest finite magnitude of an I or a Q. The format must be of floats.
double largest_float(SampleFormat format, std::span<const std::byte> samples);

/// A range of the density in dBFS, from below the format's noise to above its full scale. Floats
/// have none, as files hold anything from volts to raw counts, so for them `largest` is asked.
std::pair<double, double> suitable_levels(SampleFormat format, std::size_t fft_size,
                                          const std::function<double()>& largest);

}  // namespace grism::spectrum
