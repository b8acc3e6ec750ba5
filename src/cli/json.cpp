#include "cli/json.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

namespace grism::cli {

using Tree = nlohmann::ordered_json;

struct Json::Value {
  Tree tree;

  static std::shared_ptr<const Value> of(Tree tree) {
    return std::make_shared<const Value>(Value{std::move(tree)});
  }
};

Json::Json() : value_(Value::of(nullptr)) {}
Json::Json(bool value) : value_(Value::of(value)) {}
Json::Json(std::int64_t value) : value_(Value::of(value)) {}
Json::Json(double value) : value_(Value::of(value)) {}
Json::Json(std::string_view text) : value_(Value::of(text)) {}

Json::Json(const std::vector<Json>& items) {
  Tree array = Tree::array();
  for (const Json& item : items) array.push_back(item.value_->tree);
  value_ = Value::of(std::move(array));
}

Json Json::object(std::initializer_list<std::pair<std::string_view, Json>> members) {
  Tree tree = Tree::object();
  for (const auto& [key, member] : members) tree[std::string(key)] = member.value_->tree;
  Json json;
  json.value_ = Value::of(std::move(tree));
  return json;
}

Json& Json::set(std::string_view key, const Json& value) {
  Tree tree = value_->tree;
  tree[std::string(key)] = value.value_->tree;
  value_ = Value::of(std::move(tree));
  return *this;
}

std::string Json::text(bool one_line) const {
  // File names need not be UTF-8.
  return value_->tree.dump(one_line ? -1 : 2, ' ', false, Tree::error_handler_t::replace);
}

Json Json::versioned() const {
  Tree tree = {{"version", 1}};
  tree.update(value_->tree);
  Json json;
  json.value_ = Value::of(std::move(tree));
  return json;
}

void Json::print() const {
  fmt::print("{}\n", versioned().text());
}

}  // namespace grism::cli
