#pragma once

#include <algorithm>

#include "support/text.hpp"

namespace grism {

/// The words that users type for some values, in the program and in Python alike.
template <class T>
class Names {
 public:
  Names(std::initializer_list<std::pair<const char*, T>> entries) {
    for (const auto& [word, value] : entries) {
      words_.emplace_back(word);
      values_.push_back(value);
    }
  }
  /// From a table whose rows hold both.
  template <class Table, class Row>
  Names(const Table& table, const char* Row::*word, T Row::*value) {
    for (const Row& row : table) {
      words_.emplace_back(row.*word);
      values_.push_back(row.*value);
    }
  }

  const std::vector<T>& values() const { return values_; }
  /// With commas between.
  std::string list() const { return joined(words_); }

  /// "Blackman_Harris" and SciPy's "blackmanharris" both mean "blackman-harris".
  const T* find(std::string_view typed) const {
    const auto plain = [](std::string_view word) {
      std::string letters = lower_case(word);
      std::erase_if(letters, [](char letter) { return contains("-_ ", {&letter, 1}); });
      return letters;
    };
    const auto found = std::ranges::find(words_, plain(typed), plain);
    return found == words_.end() ? nullptr : &values_[found - words_.begin()];
  }

  const std::string& of(const T& value) const {
    return words_[std::ranges::find(values_, value) - values_.begin()];
  }

 private:
  std::vector<std::string> words_;
  std::vector<T> values_;
};

}  // namespace grism
