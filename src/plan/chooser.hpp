#pragma once

#include <map>

#include "plan/limits.hpp"
#include "plan/pass.hpp"

namespace grism::plan {

/// The passes that do a job.
struct Route {
  /// One length for each pass. Their product is the job's length or, if it is more, that of
  /// Bluestein's convolution.
  std::vector<std::size_t> factors;

  std::size_t length() const;
  std::string label() const;
};

/// Answers that override the cost model: the label of a scheme or a route for each question.
/// One that is not among a job's candidates is ignored.
using Tuning = std::map<std::string, std::string>;

/// Picks routes and schemes, and remembers them.
class Chooser {
 public:
  explicit Chooser(const Limits& limits, Tuning tuning = {})
      : limits_(limits), tuning_(std::move(tuning)) {}

  const Limits& limits() const { return limits_; }
  /// Both throw if the device is too small for the job.
  Route route(Job job);
  Scheme scheme(Job job);
  /// Infinite for such a job.
  double cost(Job job);

  struct Question {
    std::string text;
    /// Labels, the cheapest first.
    std::vector<std::string> answers;
    /// The `Job::label` of the pass whose kernel is in question; empty if a route is.
    std::string pass;
  };
  /// All that `route` and `scheme` were asked, in order.
  std::vector<Question> questions();

 private:
  template <class T>
  struct Option {
    T value;
    double cost;
  };
  template <class T>
  using Options = std::vector<Option<T>>;

  Options<Scheme> schemes(const Job& job) const;
  Options<Route> routes(const Job& job);
  void add_splits(const Job& job, Options<Route>& found);
  double pass_cost(const Job& job);
  template <class T>
  Option<T> pick(const std::string& question, const Options<T>& options) const;
  const Option<Scheme>& best_scheme(const Job& job);
  const Option<Route>& best_route(const Job& job);

  Limits limits_;
  Tuning tuning_;
  std::map<Job, Option<Scheme>> schemes_;
  std::map<Job, Option<Route>> routes_;
  /// With whether the route was asked for.
  std::vector<std::pair<Job, bool>> asked_;
};

}  // namespace grism::plan
