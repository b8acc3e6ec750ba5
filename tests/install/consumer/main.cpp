// Prints the transform of 1, 2, 3, 4, and then an error that crossed the library's boundary.

#include <cstdio>

#include <grism/grism.hpp>

int main() {
  const auto device = grism::Device::best();
  const grism::Plan plan(device, grism::Problem::real({4}));
  const grism::Buffer input(device, std::vector<float>{1, 2, 3, 4});
  const grism::Buffer output(device, plan.output_bytes());
  plan.enqueue(device.queue(), input, output);
  for (const float value : output.read<float>()) std::printf("%g ", value + 0.0);
  try {
    plan.enqueue(device.queue(), output, input);
  } catch (const grism::Error& error) {
    std::printf("\n%s\n", error.what());
  }
}
