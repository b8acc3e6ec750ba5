#include <algorithm>
#include <bit>
#include <numeric>

#include "doctor/check.hpp"
#include "opencl/extension.hpp"
#include "opencl/kernel.hpp"
#include "support/fail.hpp"

namespace grism::doctor {
namespace {

constexpr std::string_view source =
#include "doctor/features.cl.inc"
    ;

constexpr std::size_t count = 4096;

/// Runs `count` work-items of one kernel of features.cl. Returns the size of its groups.
template <class... Arguments>
std::size_t launch(const Device& device, const std::string& options,
                   const Arguments&... arguments) {
  const opencl::Kernel kernel(device, opencl::build(device, std::string(source), options), "check");
  const std::size_t group = std::bit_floor(std::min<std::size_t>(kernel.max_group_size(), 256));
  kernel.with(arguments...).enqueue(device.queue(), opencl::Range::linear(count, group));
  return group;
}

template <class T, class Answer>
void expect(const std::vector<T>& values, Answer answer) {
  std::size_t wrong = 0, first = 0;
  for (std::size_t i = values.size(); i-- > 0;) {
    if (values[i] != static_cast<T>(answer(i))) ++wrong, first = i;
  }
  require(wrong == 0, "{} of {} values are wrong: number {} is {}, not {}", wrong, values.size(),
          first, values[first], static_cast<T>(answer(first)));
}

std::string copies(const Device& device) {
  std::vector<cl_uint> values(count);
  std::iota(values.begin(), values.end(), 1);
  const Buffer from(device, values), to(device, std::vector<cl_uint>(count));
  opencl::check(
      clEnqueueCopyBuffer(device.queue(), from, to, 0, 4, to.size() - 4, 0, nullptr, nullptr),
      "copy a buffer", device);
  expect(to.read<cl_uint>(), [](std::size_t i) { return i; });
  return {};
}

std::string word_stores(const Device& device) {
  const Buffer out(device, std::vector<cl_uint>(count, ~0U));
  const std::size_t group = launch(device, "-DCHECK_words", out);
  expect(out.read<cl_uint>(), [&](std::size_t i) { return i * i + i % group; });
  return {};
}

std::string byte_stores(const Device& device) {
  const Buffer out(device, std::vector<cl_uchar>(count, 0xA5));
  launch(device, "-DCHECK_bytes", out);
  expect(out.read<cl_uchar>(), [](std::size_t i) { return i % 3 != 0 ? 7 * i : 0xA5; });
  return {};
}

std::string fill(const Device& device) {
  const Buffer out(device, std::vector<cl_uint>(count, 1));
  const cl_uint pattern = 0x12345678;
  opencl::check(clEnqueueFillBuffer(device.queue(), out, &pattern, sizeof pattern, 12,
                                    out.size() - 20, 0, nullptr, nullptr),
                "fill a buffer", device);
  expect(out.read<cl_uint>(), [](std::size_t i) { return i < 3 || i >= count - 2 ? 1 : pattern; });
  return {};
}

std::string local_memory(const Device& device) {
  // A compiler may take a little for itself.
  const std::size_t words = std::min<std::size_t>(device.info().local_memory, 64 << 10) / 4 - 64;
  const Buffer out(device, std::vector<cl_uint>(count, ~0U));
  const std::size_t group = launch(device, fmt::format("-DCHECK_local -DWORDS={}", words), out);
  expect(out.read<cl_uint>(), [&](std::size_t i) {
    std::size_t sum = 0;
    for (std::size_t k = i % group; k < words; k += group) {
      sum += (words - 1 - k) * (words - 1 - k) + i / group;
    }
    return sum;
  });
  return fmt::format("{} bytes in groups of {}", 4 * words, group);
}

std::string atomics(const Device& device) {
  const std::vector<std::size_t> answers = {(count + 2) / 3, (count + 1) / 3, count / 3, count - 1,
                                            count * (count - 1) / 2};
  const Buffer out(device, std::vector<cl_uint>(answers.size()));
  launch(device, "-DCHECK_atomics", out);
  expect(out.read<cl_uint>(), [&](std::size_t i) { return answers[i]; });
  return {};
}

std::string long_integers(const Device& device) {
  const Buffer out(device, std::vector<cl_long>(count, -1));
  launch(device, "-DCHECK_long", out);
  expect(out.read<cl_long>(), [](cl_long i) { return i < 1000 ? i * 0x100000001 / 3 : -1; });
  return {};
}

std::string images(const Device& device) {
  if (!device.info().images) throw Check::Skip{"not offered; only GL sharing needs them"};
  const std::size_t origin[3] = {}, region[3] = {128, count / 128, 1};
  std::vector<cl_uchar> pixels(4 * count);
  const auto create = [&](cl_mem_flags access) {
    const cl_image_format format = {CL_RGBA, CL_UNORM_INT8};
    const cl_image_desc shape = {CL_MEM_OBJECT_IMAGE2D, region[0], region[1]};
    cl_int status = CL_SUCCESS;
    opencl::Memory image(clCreateImage(device.context(), access | CL_MEM_COPY_HOST_PTR, &format,
                                       &shape, pixels.data(), &status));
    opencl::check(status, "create an image", device);
    return image;
  };
  const opencl::Memory to = create(CL_MEM_WRITE_ONLY);
  for (std::size_t i = 0; i < pixels.size(); ++i) pixels[i] = i % 251;
  const opencl::Memory from = create(CL_MEM_READ_ONLY);
  launch(device, "-DCHECK_images", from, to);
  opencl::check(clEnqueueReadImage(device.queue(), to.get(), CL_TRUE, origin, region, 0, 0,
                                   pixels.data(), 0, nullptr, nullptr),
                "read an image", device);
  expect(pixels, [](std::size_t i) { return (i ^ 3) % 251; });
  return {};
}

std::string double_precision(const Device& device) {
  if (!device.info().fp64) throw Check::Skip{"not offered; use single precision"};
  // Every step is exact in double precision, and loses the small part in single.
  constexpr double start = 1 + 0x1p-35;
  const Buffer out(device, std::vector<double>(count, start));
  launch(device, "-DCHECK_double", out);
  expect(out.read<double>(), [](std::size_t i) { return start * 3 + i; });
  return {};
}

std::string gl_sharing(const Device& device) {
  if (!opencl::offers(device, "cl_khr_gl_sharing")) {
    throw Check::Skip{"not offered; frames reach a window by a copy"};
  }
#ifdef GRISM_WINDOW
  return check_shared_texture(device);
#else
  throw Check::Skip{"this build of Grism has no window"};
#endif
}

}  // namespace

std::vector<Check> feature_checks() {
  const auto at_fault = [](const char* victims) {
    return fmt::format("The driver is at fault, and {}. Update it, or choose another --device.",
                       victims);
  };
  return {
      {"copies", copies, at_fault("nothing can be trusted on it")},
      {"a first kernel", word_stores,
       "The driver cannot build or run the simplest kernel. Reinstall it together with its "
       "compiler, and see that its cache and temporary folders can be written."},
      {"byte stores", byte_stores, at_fault("8-bit images will be wrong")},
      {"buffer fill", fill, at_fault("the analyser's totals will be wrong")},
      {"local memory", local_memory, at_fault("most transforms will be wrong")},
      {"atomics", atomics, at_fault("histograms will be wrong")},
      {"64-bit integers", long_integers,
       at_fault("arrays past 2^31 elements, and stages that compare their index, may be wrong")},
      {"images", images, at_fault("frames in shared textures will be wrong")},
      {"double precision", double_precision, at_fault("only single precision can be trusted")},
      {"GL sharing", gl_sharing,
       "Install the OpenCL and OpenGL drivers of one release. Until then, do not call "
       "share_with_gl, or choose another --device for windows."},
  };
}

}  // namespace grism::doctor
