#pragma once

#include <map>

#include "plan/endpoint.hpp"

namespace grism::plan {

/// Checks users' stages and makes layers of them. One serves all the stages of a recipe.
class Stages {
 public:
  /// The endpoint's memory, seen through `stages`.
  View view(const Endpoint& endpoint, const std::vector<Stage>& stages);
  /// Checks and labels the next stage, and returns its parameters. `view` does this itself.
  std::vector<Parameter> enrol(const Stage& stage, bool loads);
  const std::vector<std::string>& labels() const { return labels_; }

 private:
  Layer layer(const Endpoint& endpoint, const Stage& stage);
  Parameter parameter(const Stage::Parameter& declared);

  std::vector<std::string> labels_, definitions_;
  std::map<std::string, Stage::Parameter> declared_;
};

}  // namespace grism::plan
