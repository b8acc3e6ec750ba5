#pragma once

#include <functional>
#include <vector>

#include "grism/device.hpp"

namespace grism::timing {

using Action = std::function<void()>;

double elapsed_ms(const Action& action);
double median(std::vector<double> values);
double geometric_mean(const std::vector<double>& values);

/// The time of one launch: the median of 5 rounds, each of `launches` launches and a `finish`.
/// `prepare` comes before each round and is not timed.
double launch_ms(const Action& launch, const Action& finish, int launches = 10,
                 const Action& prepare = {});

/// Floats in [-1, 1), the same on every call. Read as doubles they are ordinary numbers too.
std::vector<float> noise(std::size_t count);
void fill_with_noise(const Buffer& buffer);

/// These enqueue a kernel on the device's queue. No transform is faster than a copy of its data,
/// and none takes less than an empty kernel. The buffers must hold whole multiples of 16 bytes.
Action copy_kernel(const Device& device, const Buffer& from, const Buffer& to, std::size_t bytes);
Action empty_kernel(const Device& device);

}  // namespace grism::timing
