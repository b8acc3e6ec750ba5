#pragma once

#include <map>

#include "plan/endpoint.hpp"

namespace grism::plan {

/// Checks users' stages and makes layers of them. One serves all the stages of a recipe.
class Stages {
 public:
  /// The endpoint's memory, seen through `stages`.
  View view(const Endpoint& endpoint, const std::vector<Stage>& stages);
  const std::vector<std::string>& labels() const { return labels_; }

 private:
  Layer layer(const Endpoint& endpoint, const Stage& stage);
  Parameter parameter(const Stage::Parameter& declared);

  std::vector<std::string> labels_, definitions_;
  std::map<std::string, Stage::Parameter> declared_;
};

/// Such as `load stage "window", line 2: …`, if a compiler's log puts an error in a stage.
std::optional<std::string> stage_mistake(std::string_view log,
                                         const std::vector<std::string>& labels);

}  // namespace grism::plan
