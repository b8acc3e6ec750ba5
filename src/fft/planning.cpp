#include "fft/planning.hpp"

#include <algorithm>
#include <future>

#include "fft/plan_state.hpp"
#include "fft/tuning_file.hpp"
#include "plan/convolution.hpp"
#include "plan/transform.hpp"
#include "stages/arguments.hpp"
#include "stages/compiler.hpp"
#include "support/arithmetic.hpp"
#include "support/fail.hpp"

namespace grism {
namespace {

using Source = plan::Parameter::Source;

void append_table(const plan::Parameter& table, Precision precision, std::vector<std::byte>& all) {
  const auto append = [&](const auto& values) {
    const std::span bytes = std::as_bytes(std::span(values));
    all.insert(all.end(), bytes.begin(), bytes.end());
    all.resize(round_up(all.size(), 128));
  };
  if (const Stage::Parameter& constant = table.declared; constant.contents) {
    return append(
        std::span(static_cast<const std::byte*>(constant.contents.get()), constant.bytes));
  }
  if (table.indices) return append(table.indices());
  const plan::Values values = table.values();
  if (precision == Precision::f64) return append(values);
  append(std::vector<std::complex<float>>(values.begin(), values.end()));
}

void require_support(const plan::Schedule& schedule, const DeviceInfo& info, const Limits& limits) {
  if (schedule.precision == Precision::f64 && !limits.fp64) {
    fail(Error::Kind::unsupported,
         "{} has no double precision; use single precision or another device", info.name);
  }
  if (schedule.scratch_bytes() > info.max_allocation) {
    fail(Error::Kind::unsupported,
         "this shape needs {} bytes of scratch, but the largest buffer on {} has {}",
         schedule.scratch_bytes(), info.name, info.max_allocation);
  }
}

/// The local memory that a kernel's tile may take, once its stages have theirs.
std::size_t room_for_tile(const Device& device, const codegen::KernelSource& source,
                          const Limits& limits) {
  const DeviceInfo& info = device.info();
  std::size_t stage_bytes = 0;
  for (const plan::Parameter& parameter : source.parameters) {
    if (parameter.declared.kind != Stage::Parameter::Kind::local) continue;
    stage_bytes += round_up(parameter.declared.bytes, 16);
  }
  if (stage_bytes == 0) return limits.proven ? limits_of(device).local_bytes : info.local_memory;
  if (stage_bytes + 1024 > info.local_memory) {
    fail(Error::Kind::unsupported, "the stages take {} bytes of local memory, but {} has {}",
         stage_bytes, info.name, info.local_memory);
  }
  // What was proved holds only for local memory whose size is in the source.
  return info.local_memory - stage_bytes;
}

void compile_kernels(Plan::State& state, bool side_by_side) {
  const auto compile = [&](Plan::State::Compiled* one) {
    try {
      one->kernel = state.device.state().runtime->compile(
          state.device, one->source.text, codegen::KernelSource::entry, one->source.local_bytes);
    } catch (const Error& error) {
      throw stages::blame_stage(error, state.recipe.stage_labels);
    }
  };
  std::vector<std::future<void>> jobs;
  for (Plan::State::Compiled& one : state.kernels) {
    const bool here = !side_by_side || jobs.empty();
    jobs.push_back(std::async(here ? std::launch::deferred : std::launch::async, compile, &one));
  }
  for (std::future<void>& job : jobs) job.get();
}

/// Returns false, with smaller `limits`, if a kernel takes more than the device has.
bool build_kernels(Plan::State& state, Limits& limits) {
  const plan::Schedule& schedule = state.recipe.schedule;
  require_support(schedule, state.device.info(), limits);
  for (const plan::Chain& launch : schedule.launches()) {
    state.kernels.push_back({codegen::generate(schedule, launch), launch});
    const codegen::KernelSource& source = state.kernels.back().source;
    const std::size_t room = room_for_tile(state.device, source, limits);
    if (source.local_bytes <= room) continue;
    limits.local_bytes = room;
    return false;
  }
  if (schedule.reducer()) {
    state.kernels.push_back({codegen::generate_combiner(*schedule.reducer(), schedule.precision)});
  }
  compile_kernels(state, limits.compiles_side_by_side());

  for (const auto& [source, passes, kernel, offsets] : state.kernels) {
    if (limits.proven || passes.length() == 0) continue;
    const std::size_t items = schedule.passes[passes.begin].scheme.items;
    if (kernel->local_bytes() > room_for_tile(state.device, source, limits) &&
        source.local_bytes > 0) {
      limits.local_bytes = source.local_bytes * 3 / 4;
      return false;
    }
    if (kernel->max_group_size() < items && items > 1) {
      limits.group_size = std::max<std::size_t>(kernel->max_group_size(), 1);
      return false;
    }
  }
  return true;
}

/// Uploads the tables, and gathers what each run must give.
void prepare_runs(Plan::State& state) {
  std::vector<std::byte> all;
  std::map<std::string, std::uint64_t> offsets;
  for (Plan::State::Compiled& one : state.kernels) {
    for (const plan::Parameter& parameter : one.source.parameters) {
      if (parameter.source == Source::stage) {
        stages::add_parameter(state.stage_parameters, parameter.declared);
      }
      if (parameter.source != Source::table) continue;
      const auto [entry, fresh] = offsets.try_emplace(parameter.name, all.size());
      if (fresh) append_table(parameter, state.recipe.schedule.precision, all);
      one.table_offsets.push_back(entry->second);
    }
  }
  all.resize(std::max<std::size_t>(all.size(), 1));
  const runtime::Runtime& runtime = *state.device.state().runtime;
  state.tables = runtime.allocate(state.device, all.size(), "a plan's tables", all.data());
  state.launcher = runtime.launcher(state.device, state.recipe.schedule.scratch_bytes());
}

/// Spares the planner lengths that it would take long to factorise.
void require_room(const Device& device, std::size_t points) {
  if (points <= device.info().max_allocation / 2) return;
  fail(Error::Kind::unsupported,
       "shape has {} points in one transform, but the largest buffer on {} has {} bytes", points,
       device.info().name, device.info().max_allocation);
}

Plan plan_for(const Device& device, const plan::Transform& transform, const Limits& limits) {
  require_room(device, transform.points());
  return Plan(build_fitting(device, limits, fft::read_tuning(device), [&](plan::Chooser& chooser) {
                return std::vector{transform.recipe(chooser)};
              }).front());
}

Plan plan_for(const Device& device, const plan::Convolution& convolution, const Data& kernels,
              const std::vector<Argument>& arguments, const Limits& limits) {
  require_room(device, convolution.points());
  const auto states =
      build_fitting(device, limits, fft::read_tuning(device), [&](plan::Chooser& chooser) {
        auto [prepare, convolve] = convolution.recipes(chooser);
        return std::vector{std::move(prepare), std::move(convolve)};
      });
  const Plan prepare(states[0]);
  states[1]->kept =
      device.state().runtime->allocate(device, prepare.output_bytes(), "the kernels' spectra");
  void* spectra = states[1]->kept.get();
  prepare.enqueue(kernels, device.info().cuda ? Data(spectra) : Data(static_cast<cl_mem>(spectra)),
                  {.arguments = arguments});
  device.finish();
  return Plan(states[1]);
}

}  // namespace

std::vector<std::shared_ptr<Plan::State>> build_fitting(
    const Device& device, Limits limits, const plan::Tuning& tuning,
    const std::function<std::vector<plan::Recipe>(plan::Chooser&)>& write) {
  while (true) {
    plan::Chooser chooser(limits, tuning);
    std::vector<std::shared_ptr<Plan::State>> states;
    for (plan::Recipe& recipe : write(chooser)) {
      states.push_back(std::make_shared<Plan::State>(device, std::move(recipe)));
    }
    if (std::ranges::all_of(states, [&](auto& state) { return build_kernels(*state, limits); })) {
      for (const auto& state : states) prepare_runs(*state);
      return states;
    }
  }
}

Plan make_plan(const Device& device, const Problem& problem, const Limits& limits) {
  return plan_for(device, plan::Transform(problem), limits);
}

Plan make_convolution(const Device& device, const ConvolutionProblem& problem, const Data& kernels,
                      const std::vector<Argument>& arguments, const Limits& limits) {
  return plan_for(device, plan::Convolution(problem), kernels, arguments, limits);
}

Plan::Plan(const Device& device, const Problem& problem) {
  const plan::Transform checked(problem);
  *this = plan_for(device, checked, limits_of(device));
}

Plan plan_convolution(const Device& device, const ConvolutionProblem& problem, const Data& kernels,
                      const std::vector<Argument>& arguments) {
  const plan::Convolution checked(problem);
  return plan_for(device, checked, kernels, arguments, limits_of(device));
}

}  // namespace grism
