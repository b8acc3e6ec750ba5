#include "baked.hpp"

#include <fmt/core.h>

#include <future>

#include "fft/planning.hpp"
#include "support/files.hpp"
#include "translate.hpp"

namespace grism::clfft {

std::atomic<bool> dumps_programs = false;

Baked::Baked(Device device, Settings settings)
    : device_(std::move(device)), settings_(std::move(settings)) {
  demand(settings_.precision != CLFFT_DOUBLE || device_.info().fp64, CLFFT_DEVICE_NO_DOUBLE,
         "the device has no double precision");
}

const Plan& Baked::plan(Direction direction, bool in_place) {
  if (settings_.real())
    direction = settings_.input.real() ? Direction::forward : Direction::inverse;
  const Key key(direction, in_place);
  if (const auto found = plans_.find(key); found != plans_.end()) return found->second;
  return keep(key, compile(key));
}

std::size_t Baked::complete() {
  const bool in_place = settings_.in_place();
  if (plans_.empty() && !settings_.real() && limits_of(device_).compiles_side_by_side()) {
    const Key key(Direction::inverse, in_place);
    std::future<Plan> inverse = std::async(std::launch::async, &Baked::compile, this, key);
    plan(Direction::forward, in_place);
    keep(key, inverse.get());
  }
  const std::size_t forward = plan(Direction::forward, in_place).scratch_bytes();
  return std::max(forward, plan(Direction::inverse, in_place).scratch_bytes());
}

Plan Baked::compile(const Key& key) const {
  Problem problem = problem_of(settings_, key.first);
  problem.in_place = key.second;
  return {device_, problem};
}

const Plan& Baked::keep(const Key& key, const Plan& plan) {
  if (dumps_programs) {
    static std::atomic<int> dumped = 0;
    write_file(fmt::format("clfft.kernel.{}.cl", ++dumped), plan.source());
  }
  return plans_.emplace(key, plan).first->second;
}

}  // namespace grism::clfft
