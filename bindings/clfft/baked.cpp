#include "baked.hpp"

#include <fmt/core.h>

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
  const std::pair key(direction, in_place);
  if (const auto found = plans_.find(key); found != plans_.end()) return found->second;

  Problem problem = problem_of(settings_, direction);
  problem.in_place = in_place;
  const Plan plan(device_, problem);
  if (dumps_programs) {
    static std::atomic<int> dumped = 0;
    write_file(fmt::format("clfft.kernel.{}.cl", ++dumped), plan.source());
  }
  return plans_.emplace(key, plan).first->second;
}

std::size_t Baked::complete() {
  const std::size_t forward = plan(Direction::forward, settings_.in_place()).scratch_bytes();
  return std::max(forward, plan(Direction::inverse, settings_.in_place()).scratch_bytes());
}

}  // namespace grism::clfft
