#include "plan/chooser.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <set>
#include <utility>

#include "plan/cost.hpp"
#include "plan/schemes.hpp"
#include "plan/sweeps.hpp"
#include "support/fail.hpp"
#include "support/integers.hpp"

namespace grism::plan {
namespace {

constexpr double impossible = std::numeric_limits<double>::infinity();

/// Batches of like size get the same kernels, which the disk cache then holds once.
Job rounded(Job job) {
  const int bits = static_cast<int>(std::bit_width(job.points - 1));
  job.points = std::size_t{1} << std::min(bits + bits % 2, 26);
  return job;
}

[[noreturn]] void refuse(const Job& job, const Limits& limits) {
  fail(Error::Kind::unsupported, "{} bytes of local memory are too few for a transform of {}",
       limits.local_bytes, job.length);
}

}  // namespace

template <class T>
Chooser::Option<T> Chooser::pick(const std::string& question, const Options<T>& options) const {
  if (options.empty()) return {{}, impossible};
  const Option<T>& cheapest = *std::ranges::min_element(options, {}, &Option<T>::cost);
  if (const auto tuned = tuning_.find(question); tuned != tuning_.end()) {
    for (const Option<T>& option : options) {
      if (answer_of(option.value) == tuned->second) return {option.value, cheapest.cost};
    }
  }
  return cheapest;
}

Chooser::Options<Scheme> Chooser::schemes(const Job& job) const {
  Options<Scheme> options;
  for (Scheme& scheme : candidate_schemes(job, limits_)) {
    const double cycles = plan::cost(job, scheme, limits_);
    options.push_back({std::move(scheme), cycles});
  }
  return options;
}

const Chooser::Option<Scheme>& Chooser::best_scheme(const Job& job) {
  if (const auto known = schemes_.find(job); known != schemes_.end()) return known->second;
  return schemes_[job] = pick(scheme_question(job), schemes(job));
}

const Chooser::Option<Route>& Chooser::best_route(const Job& job) {
  if (const auto known = routes_.find(job); known != routes_.end()) return known->second;
  const Option<Route> best = pick(route_question(job), routes(job));
  return routes_[job] = best;
}

double Chooser::pass_cost(const Job& job) {
  return best_scheme(job).cost;
}

// The four-step algorithm: a first pass down the columns of a matrix, and a route along its rows.
void Chooser::add_splits(const Job& job, Options<Route>& found) {
  const double size = std::log2(static_cast<double>(job.length));
  // Each pass takes several lines at a time, so none can use all the local memory for one.
  const std::size_t room = limits_.local_bytes / job.point_bytes();
  const double reach = std::min(11.5, std::log2(static_cast<double>(room)) - 2);
  const double passes = std::max(2.0, std::ceil(size / std::max(reach, 2.0)));
  std::vector<std::size_t> all = divisors(job.length), heads;
  if (all.size() <= 2) return;
  all = {all.begin() + 1, all.end() - 1};
  const auto add_nearest = [&](double target, std::size_t count) {
    std::ranges::stable_sort(all, {}, [&](std::size_t divisor) {
      return std::abs(std::log2(static_cast<double>(divisor)) - target);
    });
    for (std::size_t i = 0; i < std::min(count, all.size()); ++i) {
      if (std::ranges::count(heads, all[i]) == 0) heads.push_back(all[i]);
    }
  };
  add_nearest(size / passes, job.outer_twiddle ? 2 : 5);
  if (size / passes > 9.5 && !job.outer_twiddle) add_nearest(size / (passes + 1), 2);
  if (passes > 2 && size / (passes - 1) <= reach + 0.5) add_nearest(size / (passes - 1), 2);
  // Columns whose rows start on cache lines are the quickest to write.
  const auto untidy = [&](std::size_t head) { return head % 4 != 0 || job.length / head % 4 != 0; };
  if (std::erase_if(all, untidy) > 0) add_nearest(size / passes, 2);
  // The middle pass of a round trip reads contiguous lines, so it may take most of the length.
  if (job.flow == Flow::round_trip && passes == 2) add_nearest(std::max(size - reach, 4.0), 2);

  for (const std::size_t length : heads) {
    Job head = job, rest = job;
    head.length = length;
    head.time_strided = head.frequency_strided = true;
    if (!job.time_strided) head.ragged = job.length / length % 4 != 0;
    if (!job.frequency_strided)
      rest.ragged = job.flow == Flow::forward && (length % 4 != 0 || job.real);
    double cycles = 0;
    for (const Flow flow : {Flow::forward, Flow::inverse}) {
      head.flow = flow;
      if (job.flow == flow || job.flow == Flow::round_trip) cycles += pass_cost(head);
    }
    if (cycles == impossible) continue;
    rest.length /= length;
    rest.real = false;
    rest.outer_twiddle = true;
    rest.frequency_strided = job.flow != Flow::round_trip || job.time_strided;
    const double share = static_cast<double>(side_length(head, true)) / static_cast<double>(length);
    Option<Route> option = best_route(rest);
    if (option.cost == impossible) continue;
    option.value.factors.insert(option.value.factors.begin(), length);
    found.push_back(
        {option.value, cycles + std::max(option.cost * share, least_cost(head, limits_))});
  }
}

Chooser::Options<Route> Chooser::routes(const Job& job) {
  Options<Route> found;
  const double single = pass_cost(job);
  if (single < impossible) found.push_back({{{job.length}}, single});
  if (single < 1.6 * least_cost(job, limits_) || job.height > 1) return found;
  add_splits(job, found);

  const bool awkward = largest_prime_factor(job.length) > 13;
  if (!awkward || job.outer_twiddle || job.flow == Flow::round_trip) return found;
  const bool cheap = std::ranges::any_of(
      found, [&](const auto& option) { return option.cost < 5 * least_cost(job, limits_); });
  if (cheap) return found;
  Job convolution = job;
  convolution.flow = Flow::round_trip;
  convolution.real = false;
  convolution.frequency_strided = job.time_strided;
  for (const std::size_t padded : padded_lengths(job.length + side_length(job, true) - 1)) {
    convolution.length = padded;
    Option<Route> option = best_route(convolution);
    if (option.value.factors.size() < 2) continue;
    // The same lines, each longer. The passes at the ends move only the unpadded part.
    const double growth = static_cast<double>(padded) / static_cast<double>(job.length);
    const double launches = 3 * least_cost({}, limits_);
    found.push_back({option.value, launches + (option.cost - launches) * growth * 0.9});
  }
  return found;
}

/// The best few schemes for groups of `items`. One for slightly smaller groups leaves some idle.
Chooser::Options<Scheme> Chooser::schemes_on(const Job& job, const Options<Scheme>& all,
                                             std::size_t items) const {
  const auto tuned = tuning_.find(scheme_question(job));
  const bool is_free = tuned == tuning_.end();
  Options<Scheme> options;
  for (auto [scheme, cycles] : all) {
    if (scheme.items > items || 4 * scheme.items < 3 * items || scheme.parked > 0) continue;
    if (std::exchange(scheme.items, items) != items) cycles = plan::cost(job, scheme, limits_);
    const bool known = std::ranges::count(options, scheme, &Option<Scheme>::value) > 0;
    if (!known && (is_free || tuned->second == answer_of(scheme))) {
      options.push_back({std::move(scheme), cycles});
    }
  }
  std::ranges::stable_sort(options, {}, &Option<Scheme>::cost);
  options.resize(std::min<std::size_t>(options.size(), 8));
  return options;
}

Chooser::Options<std::vector<Scheme>> Chooser::chains(const std::vector<Job>& jobs,
                                                      bool in_chunks) {
  Options<std::vector<Scheme>> found = {{{}, 0}};
  std::vector<Options<Scheme>> all;
  std::set<std::size_t> sizes;
  for (const Job& job : jobs) {
    const Scheme& alone = best_scheme(job).value;
    found[0].cost += in_chunks ? chain_cost({&job, 1}, {&alone, 1}, limits_) : pass_cost(job);
    all.push_back(schemes(job));
    for (const auto& [scheme, cycles] : all.back()) {
      if (cycles < 1.1 * pass_cost(job)) sizes.insert(scheme.items);
    }
  }
  // Where the cache has room to spare, chains beat the passes apart by more than the model expects.
  double chunk_bytes = jobs.front().point_bytes();
  for (const Job& job : jobs) chunk_bytes *= job.length * job.height;
  if (in_chunks && 4 * chunk_bytes <= limits_.chain_bytes) found[0].cost *= 1.5;

  const auto weigh = [&](const std::vector<Scheme>& chained) {
    const auto known = std::ranges::find(found, chained, &Option<std::vector<Scheme>>::value);
    if (known != found.end()) return known->cost;
    const double saved = limits_.model.launch_cycles - limits_.model.handover_cycles;
    double cycles = in_chunks ? chain_cost(jobs, chained, limits_) : saved;
    for (std::size_t i = 0; i < jobs.size() && !in_chunks; ++i) {
      cycles += plan::cost(jobs[i], chained[i], limits_) - saved;
    }
    found.push_back({chained, cycles});
    return cycles;
  };

  // For each size of group, start from every job's favourite, and improve one job at a time.
  for (const std::size_t items : sizes) {
    std::vector<Options<Scheme>> choices;
    std::vector<Scheme> best;
    for (std::size_t i = 0; i < jobs.size(); ++i) {
      choices.push_back(schemes_on(jobs[i], all[i], items));
      if (!choices.back().empty()) best.push_back(choices.back().front().value);
    }
    for (std::size_t i = 0; i < jobs.size() && best.size() == jobs.size(); ++i) {
      for (const Option<Scheme>& choice : choices[i]) {
        std::vector<Scheme> trial = best;
        trial[i] = choice.value;
        if (weigh(trial) < weigh(best)) best = std::move(trial);
      }
    }
  }
  return found;
}

std::vector<Scheme> Chooser::chain(std::vector<Job> jobs, bool in_chunks) {
  for (Job& job : jobs) job = rounded(job);
  asked_chains_.emplace_back(jobs, in_chunks);
  return pick(chain_question(jobs, in_chunks), chains(jobs, in_chunks)).value;
}

double Chooser::cost(Job job) {
  return best_route(rounded(job)).cost;
}

double Chooser::kernel_cost(const Job& job) {
  return pass_cost(rounded(job));
}

Route Chooser::route(Job job) {
  job = rounded(job);
  asked_.emplace_back(job, true);
  const Option<Route>& best = best_route(job);
  if (best.cost == impossible) refuse(job, limits_);
  return best.value;
}

Scheme Chooser::scheme(Job job) {
  job = rounded(job);
  asked_.emplace_back(job, false);
  const Option<Scheme>& best = best_scheme(job);
  if (best.cost == impossible) refuse(job, limits_);
  return best.value;
}

std::vector<Chooser::Question> Chooser::questions() {
  const auto answers = [](auto options) {
    std::ranges::stable_sort(options, {}, [](const auto& option) { return option.cost; });
    std::vector<std::string> texts;
    texts.reserve(options.size());
    for (const auto& option : options) texts.push_back(answer_of(option.value));
    return texts;
  };
  std::vector<Question> all;
  for (const auto& [job, route] : asked_) {
    if (route) all.push_back({route_question(job), answers(routes(job))});
  }
  for (const auto& [jobs, in_chunks] : asked_chains_) {
    all.push_back({chain_question(jobs, in_chunks), answers(chains(jobs, in_chunks))});
  }
  for (const auto& [job, route] : asked_) {
    if (!route) all.push_back({scheme_question(job), answers(schemes(job)), true});
  }
  return all;
}

}  // namespace grism::plan
