#include "grism/problem.hpp"

#include <numeric>

#include "support/fail.hpp"

namespace grism {
namespace {

Problem over_all_axes(Problem::Kind kind, Shape shape) {
  Problem problem = {kind, std::move(shape)};
  problem.axes.resize(problem.shape.size());
  std::iota(problem.axes.begin(), problem.axes.end(), 0);
  return problem;
}

Problem::Kind of_type(Problem::Kind first, int type) {
  require(type >= 1 && type <= 4, "the type of a DCT or DST is 1 to 4, not {}", type);
  return static_cast<Problem::Kind>(static_cast<int>(first) + type - 1);
}

template <class Change>
Problem changed(Problem problem, Change change) {
  change(problem);
  return problem;
}

}  // namespace

Problem Problem::complex(Shape shape) {
  return over_all_axes(Kind::complex, std::move(shape));
}

Problem Problem::real(Shape shape) {
  return over_all_axes(Kind::real, std::move(shape));
}

Problem Problem::dct(int type, Shape shape) {
  return over_all_axes(of_type(Kind::dct1, type), std::move(shape));
}

Problem Problem::dst(int type, Shape shape) {
  return over_all_axes(of_type(Kind::dst1, type), std::move(shape));
}

Problem Problem::batch(std::size_t count) const {
  return changed(*this, [&](Problem& problem) {
    problem.shape.insert(problem.shape.begin(), count);
    for (std::size_t& axis : problem.axes) ++axis;
  });
}

Problem Problem::inverse() const {
  return changed(*this, [](Problem& problem) { problem.direction = Direction::inverse; });
}

Problem Problem::with(Precision value) const {
  return changed(*this, [&](Problem& problem) { problem.precision = value; });
}

Problem Problem::with(Scaling value) const {
  return changed(*this, [&](Problem& problem) { problem.scaling = value; });
}

Problem Problem::on_load(Stage stage) const {
  return changed(*this,
                 [&](Problem& problem) { problem.input.stages.push_back(std::move(stage)); });
}

Problem Problem::on_store(Stage stage) const {
  return changed(*this,
                 [&](Problem& problem) { problem.output.stages.push_back(std::move(stage)); });
}

}  // namespace grism
