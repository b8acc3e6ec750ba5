#include "registry.hpp"

namespace grism::clfft {
namespace {

struct Registry {
  std::mutex mutex;
  std::map<clfftPlanHandle, std::shared_ptr<State>> plans;
  clfftPlanHandle first = 1, next = 1;

  auto entry(clfftPlanHandle handle) {
    const auto found = plans.find(handle);
    demand(found != plans.end(), CLFFT_INVALID_PLAN, "there is no plan with this handle");
    return found;
  }
};

/// Never destroyed: programs call from their own static destructors, and at exit the driver may
/// go before the plans that were left.
Registry& registry() {
  static auto* const only = new Registry;
  return *only;
}

}  // namespace

clfftPlanHandle add_plan(std::shared_ptr<State> state) {
  Registry& all = registry();
  const std::scoped_lock lock(all.mutex);
  all.plans.emplace(all.next, std::move(state));
  return all.next++;
}

std::shared_ptr<State> find_plan(clfftPlanHandle handle) {
  const std::scoped_lock lock(registry().mutex);
  return registry().entry(handle)->second;
}

void remove_plan(clfftPlanHandle handle) {
  // Released after the lock, because a driver may wait for pending work there.
  const std::shared_ptr<State> last_owner = find_plan(handle);
  const std::scoped_lock lock(registry().mutex);
  registry().plans.erase(registry().entry(handle));
}

void remove_every_plan() {
  Registry& all = registry();
  decltype(all.plans) last_owners;
  const std::scoped_lock lock(all.mutex);
  // Handles start again, as in clFFT, but never at one that the program may still hold.
  if (!all.plans.empty()) all.first = all.next;
  all.next = all.first;
  last_owners.swap(all.plans);
}

}  // namespace grism::clfft
