#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <functional>
#include <map>
#include <random>

#include "fft/harness/sets.hpp"
#include "support/fail.hpp"
#include "wide.hpp"

namespace grism::harness {
namespace {

using Clock = std::chrono::steady_clock;

void print_usage() {
  fmt::print(R"(Checks many transforms against FFTW on the device that GRISM_DEVICE names.

usage: grism_sweep SET[:NUMBER | :FIRST-LAST]... [OPTION...]

  --jobs N       splits the trials among N processes, which compile in parallel
  --seconds N    starts no trial after that long; the order is shuffled, so a part is a fair sample
  --verbose      prints every trial with its passes, and not only those that fail
  --source       prints the kernels instead of running them

sets:
)");
  for (const TrialSet& set : TrialSet::all()) {
    fmt::print("  {:<19}{} (1-{})\n", set.name, set.summary, set.usual_count);
  }
  fmt::print("  {:<19}one batch of more than 2^32 elements, in 16 GiB\n", "wide");
}

struct Job {
  std::string set;
  std::size_t number;

  bool is_wide() const { return set == "wide"; }
  Trial trial() const { return TrialSet::named(set).trial(number); }
  std::string name() const { return fmt::format("{}:{}", set, number); }
  std::string text() const { return is_wide() ? set : name() + " " + trial().text(); }
  /// Errors are summed up by set and by the format of the output.
  std::string group() const {
    if (is_wide() || trial().has_half_output()) return set + " (half)";
    return set + (trial().precision() == Precision::f32 ? " (single)" : " (double)");
  }
};

struct Options {
  std::vector<Job> jobs;
  std::size_t processes = 1;
  Clock::time_point deadline = Clock::time_point::max();
  bool verbose = false, source = false;
};

void add_jobs(const std::string& word, std::vector<Job>& jobs) {
  const std::size_t colon = word.find(':');
  const std::string set = word.substr(0, colon);
  std::size_t first = 1, last = set == "wide" ? 1 : TrialSet::named(set).usual_count;
  if (colon != std::string::npos) {
    const int numbers = std::sscanf(&word[colon], ":%zu-%zu", &first, &last);
    if (numbers == 1) last = first;
    require(numbers > 0 && first > 0 && first <= last, "cannot read the numbers in {}", word);
  }
  for (; first <= last; ++first) jobs.push_back({set, first});
}

Options parse(const std::vector<std::string>& words) {
  Options options;
  for (auto word = words.begin(); word != words.end(); ++word) {
    const auto number = [&] {
      const int value = word + 1 == words.end() ? 0 : std::atoi(word[1].c_str());
      require(value > 0, "{} needs a number above 0", *word++);
      return value;
    };
    if (*word == "--jobs") {
      options.processes = number();
    } else if (*word == "--seconds") {
      options.deadline = Clock::now() + std::chrono::seconds(number());
    } else if (*word == "--verbose") {
      options.verbose = true;
    } else if (*word == "--source") {
      options.source = true;
    } else {
      add_jobs(*word, options.jobs);
    }
  }
  std::ranges::shuffle(options.jobs, std::mt19937());
  // Before the deadline can pass.
  std::stable_partition(options.jobs.begin(), options.jobs.end(), std::mem_fn(&Job::is_wide));
  return options;
}

/// In memory that all the processes share.
struct Record {
  enum class State { waiting, running, right, wrong };
  std::atomic<State> state;
  pid_t worker;
  double error;
};

void report(const std::string& text) {
  std::fputs(text.c_str(), stdout);
  std::fflush(stdout);
}

/// Stops at the first failure, because a fault can leave the driver's context unusable.
void work(const Options& options, std::span<Record> records) {
  const Device device = Device::best();
  for (std::size_t i = 0; i < records.size() && Clock::now() < options.deadline; ++i) {
    const Job& job = options.jobs[i];
    if (!device.info().fp64 && !job.is_wide() && job.trial().precision() == Precision::f64)
      continue;
    auto waiting = Record::State::waiting;
    if (!records[i].state.compare_exchange_strong(waiting, Record::State::running)) continue;
    records[i].worker = getpid();
    if (i == 0) report(fmt::format("{}, driver {}\n", device.info().name, device.info().driver));
    alarm(300);
    const Outcome outcome = job.is_wide() ? check_wide_indices(device) : check(device, job.trial());
    const bool right = outcome.failure.empty();
    records[i].error = outcome.error;
    records[i].state = right ? Record::State::right : Record::State::wrong;
    if (right && !options.verbose) continue;
    report(fmt::format("{} {}\n{:.1500}\n{}\n", right ? "right" : "FAILED", job.text(),
                       right ? fmt::format("error {:.2e}", outcome.error) : outcome.failure,
                       outcome.passes));
    if (!right) return;
  }
}

void start_worker(const Options& options, std::span<Record> records) {
  if (fork() != 0) return;
  try {
    work(options, records);
  } catch (const std::exception& error) {
    report(fmt::format("grism_sweep: {}\n", error.what()));
  }
  std::exit(0);
}

/// A worker that failed or crashed is replaced. The parent itself never opens the driver.
void run_workers(const Options& options, std::span<Record> records) {
  for (std::size_t i = 0; i < options.processes; ++i) start_worker(options, records);
  int status = 0;
  for (pid_t worker = wait(&status); worker > 0; worker = wait(&status)) {
    for (std::size_t i = 0; i < records.size(); ++i) {
      if (records[i].worker != worker || records[i].state == Record::State::right) continue;
      if (records[i].state.exchange(Record::State::wrong) == Record::State::running) {
        report(fmt::format("FAILED {}\nthe process ended with signal {}\n\n",
                           options.jobs[i].text(), WTERMSIG(status)));
      }
      records[i].worker = 0;
      start_worker(options, records);
    }
  }
}

/// True if something ran and nothing failed.
bool summarise(const std::vector<Job>& jobs, std::span<const Record> records) {
  struct Group {
    std::size_t right = 0, wrong = 0, waiting = 0;
    double worst = -1;
    std::string worst_name;
  };
  std::map<std::string, Group> groups;
  std::string failures;
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    Group& group = groups[jobs[i].group()];
    if (records[i].state == Record::State::waiting) {
      ++group.waiting;
      continue;
    }
    const bool right = records[i].state == Record::State::right;
    ++(right ? group.right : group.wrong);
    if (!right) failures += " " + jobs[i].name();
    if (records[i].error > group.worst) {
      group.worst = records[i].error;
      group.worst_name = jobs[i].name();
    }
  }
  fmt::print("| set | right | failed | not run | worst error | at |\n|---|--:|--:|--:|--:|---|\n");
  for (const auto& [name, group] : groups) {
    fmt::print("| {} | {} | {} | {} | {} | {} |\n", name, group.right, group.wrong, group.waiting,
               group.worst < 0 ? "" : fmt::format("{:.2e}", group.worst), group.worst_name);
  }
  if (!failures.empty()) fmt::print("\nTo run the failures again: grism_sweep{}\n", failures);
  return failures.empty() &&
         std::ranges::any_of(groups, [](const auto& one) { return one.second.right > 0; });
}

bool sweep(const Options& options) {
  if (options.source) {
    for (const Job& job : options.jobs) report(job.trial().plan(Device::best()).source());
    return true;
  }
  void* shared = mmap(nullptr, options.jobs.size() * sizeof(Record), PROT_READ | PROT_WRITE,
                      MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  require(shared != MAP_FAILED, "name at least one set");
  const std::span records(static_cast<Record*>(shared), options.jobs.size());
  std::ranges::uninitialized_value_construct(records);
  run_workers(options, records);
  return summarise(options.jobs, records);
}

}  // namespace
}  // namespace grism::harness

int main(int count, char** words) {
  using namespace grism::harness;
  try {
    if (count > 1 && std::string_view(words[1]) != "--help") {
      return sweep(parse({words + 1, words + count})) ? 0 : 1;
    }
    print_usage();
    return count > 1 ? 0 : 2;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "grism_sweep: %s\n", error.what());
    return 2;
  }
}
