#include <fmt/format.h>

#include "trial.hpp"

namespace grism::harness {
namespace {

class Words {
 public:
  void flag(std::string_view name, bool set) {
    if (set) text += fmt::format(" {}", name);
  }
  template <class T>
  void number(std::string_view name, T value, T usual = 0) {
    flag(fmt::format("{}={}", name, value), value != usual);
  }
  template <class T>
  void list(std::string_view name, const std::vector<T>& values) {
    flag(fmt::format("{}={{{}}}", name, fmt::join(values, ",")), !values.empty());
  }
  template <class Enum>
  void choice(Enum value, const std::vector<const char*>& names) {
    const std::string_view name = names[static_cast<int>(value)];
    flag(name, !name.empty());
  }
  void layout(const std::string& side, const Layout& layout) {
    list(side + ".strides", layout.strides);
    flag(side + ".planar", layout.planar);
    flag(side + ".half", layout.half);
  }

  void add(const Problem& problem) {
    choice(problem.kind,
           {"complex", "real", "dct1", "dct2", "dct3", "dct4", "dst1", "dst2", "dst3", "dst4"});
    list("shape", problem.shape);
    list("axes", problem.axes);
    choice(problem.direction, {"", "inverse", "round_trip"});
    choice(problem.scaling, {"", "by_n", "by_sqrt_n"});
    number("scale", problem.scale, 1.0);
    flag("in_place", problem.in_place);
    list("input_shape", problem.input_shape);
    list("output_shape", problem.output_shape);
    list("inverse_shape", problem.inverse_shape);
    const Reduction& reduction = problem.reduction;
    list("reduction.axes", reduction.axes);
    for (const Reduction::Operation operation : reduction.operations) {
      if (!reduction.axes.empty()) choice(operation, {"sum", "maximum", "minimum"});
    }
    flag("reduction.real", reduction.real);
    flag("reduction.skips_nan", reduction.skips_nan);
    number("reduction.groups", reduction.groups, std::size_t{1});
    layout("input", problem.input);
    layout("output", problem.output);
  }

  void add(const ConvolutionProblem& problem) {
    flag("real", problem.real);
    flag(problem.correlate ? "correlation" : "convolution", true);
    list("shape", problem.shape);
    list("kernel_shape", problem.kernel_shape);
    choice(problem.mode, {"full", "same", "valid", "circular"});
    choice(problem.edge, {"", "reflect", "nearest", "wrap"});
    number("batch", problem.batch, std::size_t{1});
    number("kernels", problem.kernels, std::size_t{1});
    layout("input", problem.input);
    layout("kernel", problem.kernel);
    layout("output", problem.output);
  }

  std::string text;
};

}  // namespace

std::string Trial::text() const {
  Words words{precision() == Precision::f32 ? "f32" : "f64"};
  std::visit([&](const auto& some) { words.add(some); }, problem);
  words.flag("weighted", weighted);
  words.number("input_margin", input_margin);
  words.number("output_margin", output_margin);
  words.number("lanes", pretence.lanes);
  words.number("local_bytes", pretence.local_bytes);
  words.number("group_size", pretence.group_size);
  words.number("narrow_span", pretence.narrow_span);
  words.number("scratch_bytes", pretence.scratch_bytes);
  words.number("chain_bytes", pretence.chain_bytes);
  words.number("prefetch_bytes", pretence.prefetch_bytes);
  return words.text;
}

}  // namespace grism::harness
