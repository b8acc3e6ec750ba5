#include "fft/planning.hpp"

#include <algorithm>

#include "fft/plan_state.hpp"
#include "fft/tuning_file.hpp"
#include "fft/user_stages.hpp"
#include "opencl/memory.hpp"
#include "opencl/status.hpp"
#include "plan/convolution.hpp"
#include "plan/transform.hpp"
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
  if (table.indices) return append(table.indices());
  const plan::Values values = table.values();
  if (precision == Precision::f64) return append(values);
  append(std::vector<std::complex<float>>(values.begin(), values.end()));
}

/// Returns false, with smaller `limits`, if a kernel takes more than the device has.
bool build_kernels(Plan::State& state, Limits& limits) {
  const plan::Schedule& schedule = state.recipe.schedule;
  const DeviceInfo& info = state.device.info();
  if (schedule.precision == Precision::f64 && !limits.fp64) {
    fail(Error::Kind::unsupported,
         "{} has no double precision; use single precision or another device", info.name);
  }
  if (schedule.scratch_bytes() > info.max_allocation) {
    fail(Error::Kind::unsupported,
         "this shape needs {} bytes of scratch, but the largest buffer on {} has {}",
         schedule.scratch_bytes(), info.name, info.max_allocation);
  }
  const std::size_t available =
      limits.proven ? limits_of(state.device).local_bytes : info.local_memory;
  for (const plan::Pass& pass : schedule.passes) {
    codegen::KernelSource source = codegen::generate(schedule, pass, limits);
    std::size_t stage_bytes = 0;
    for (const plan::Parameter& parameter : source.parameters) {
      if (parameter.source == Source::local) stage_bytes += round_up(parameter.bytes, 16);
      if (parameter.takes_argument()) state.stage_parameters.push_back(parameter);
    }
    if (stage_bytes + 1024 > info.local_memory && stage_bytes > 0) {
      fail(Error::Kind::unsupported, "the stages take {} bytes of local memory, but {} has {}",
           stage_bytes, info.name, info.local_memory);
    }
    // What was proved holds only for local memory whose size is in the source.
    const std::size_t room = stage_bytes > 0 ? info.local_memory - stage_bytes : available;
    if (source.local_bytes > room) {
      limits.local_bytes = std::min(room, source.local_bytes - 1);
      return false;
    }
    opencl::Kernel kernel(
        state.device, fft::build_with_stages(state.device, source.text, state.recipe.stage_labels),
        codegen::KernelSource::entry);
    if (!limits.proven && kernel.local_bytes() > room && source.local_bytes > 0) {
      limits.local_bytes = source.local_bytes * 3 / 4;
      return false;
    }
    if (!limits.proven && kernel.max_group_size() < pass.scheme.items) {
      limits.group_size = std::max<std::size_t>(kernel.max_group_size(), 1);
      if (pass.scheme.items > 1) return false;
    }
    state.launches.push_back({std::move(source), std::move(kernel)});
  }
  return true;
}

void upload_tables(Plan::State& state) {
  std::vector<std::byte> all;
  std::map<std::string, cl_ulong> offsets;
  for (Plan::State::Launch& launch : state.launches) {
    launch.first_run_argument = 1;
    for (const plan::Parameter& parameter : launch.source.parameters) {
      if (parameter.source != Source::table) continue;
      const auto [entry, fresh] = offsets.try_emplace(parameter.name, all.size());
      if (fresh) append_table(parameter, state.recipe.schedule.precision, all);
      launch.kernel.set(launch.first_run_argument++, sizeof(cl_ulong), &entry->second);
    }
  }
  all.resize(std::max<std::size_t>(all.size(), 1));
  state.tables = opencl::constant(state.device, all, "a plan's tables");
  for (const Plan::State::Launch& launch : state.launches) launch.kernel.with(state.tables);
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
  states[1]->kept = opencl::allocate(device, prepare.output_bytes(), "the kernels' spectra");
  opencl::keep_order(device);
  prepare.enqueue(device.queue(), kernels, states[1]->kept.get(), {.arguments = arguments});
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
      for (const auto& state : states) upload_tables(*state);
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
