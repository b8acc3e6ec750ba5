#pragma once

#include <sys/types.h>

#include <functional>
#include <stdexcept>
#include <string>
#include <string_view>

namespace grism::doctor {

/// Work in a process of its own, which sends texts back. The parent must not have called OpenCL.
class Child {
 public:
  using Send = std::function<void(std::string_view)>;
  /// The child crashed, hung or ended without an answer.
  struct Lost : std::runtime_error {
    using std::runtime_error::runtime_error;
  };

  /// Each text must arrive within `seconds` of being asked for.
  Child(double seconds, const std::function<void(const Send&)>& work);
  Child(const Child&) = delete;
  ~Child();

  /// Throws `Lost`, or a `std::runtime_error` with the message of what `work` threw.
  std::string receive();

 private:
  [[noreturn]] void explain_end();

  double seconds_;
  pid_t id_;
  int pipe_;
  std::string received_;
};

}  // namespace grism::doctor
