#pragma once

#include "cli/options.hpp"
#include "grism/filters.hpp"

namespace grism::cli {

/// What `convolve` and `deconvolve` share: IMAGE, a kernel, OUT and the options for the result.
class FilterCommand {
 public:
  using Apply = std::function<Filtered(const Device&, const Image& image, const Image& kernel,
                                       const FilterOptions&)>;

  /// `kernel` names the second argument.
  FilterCommand(Options& options, const std::string& kernel);
  FilterCommand(const FilterCommand&) = delete;

  /// After `parse`: reads, applies, writes and reports. `apply` may leave in `hint` another way to
  /// avoid clipping.
  void run(const std::string& activity, const Apply& apply, const std::string& hint = {});

 private:
  Options& options_;
  std::string image_, kernel_, output_;
  FilterOptions settings_;
};

/// Adds `--memory`.
void add_memory_option(Options& options, std::size_t& bytes);

}  // namespace grism::cli
