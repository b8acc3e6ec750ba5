#include "grism/gl.hpp"

#include <CL/cl_gl.h>

#include <optional>
#include <utility>

#include "image/conversion_kernel.hpp"
#include "opencl/extension.hpp"
#include "opencl/memory.hpp"
#include "support/fail.hpp"

namespace grism {
namespace {

using image::ConversionKernel;
using opencl::check;

/// The little of OpenGL that Grism calls, so that building it takes no OpenGL headers.
class Gl {
 public:
  static constexpr unsigned texture_2d = 0x0DE1, texture_width = 0x1000, texture_height = 0x1001,
                            internal_format = 0x1003, rgba8 = 0x8058, rgba32f = 0x8814;

  explicit Gl(const GlContext& gl) : get_function_(gl.get_function) {
    require(get_function_ != nullptr, "the OpenGL context has no get_function");
  }

  void finish() const { call("glFinish"); }

  int level_parameter(unsigned texture, unsigned key) const {
    int value = 0;
    with_bound(texture, [&] { call("glGetTexLevelParameteriv", texture_2d, 0, key, &value); });
    return value;
  }

  /// Whatever the caller's unpacking state, which is left as it was.
  void upload(unsigned texture, int width, int height, bool floating, const void* pixels) const {
    constexpr unsigned rgba = 0x1908, unsigned_byte = 0x1401, float_type = 0x1406;
    constexpr unsigned unpack_buffer = 0x88EC, unpack_buffer_binding = 0x88EF;
    // Swap bytes, row length, skip rows, skip pixels and alignment.
    std::pair<unsigned, int> unpacking[] = {
        {0x0CF0, 0}, {0x0CF2, 0}, {0x0CF3, 0}, {0x0CF4, 0}, {0x0CF5, 4}};
    int buffer = 0;
    const auto swap_state = [&] {
      for (auto& [key, value] : unpacking) {
        call("glPixelStorei", key, std::exchange(value, get(key)));
      }
      call("glBindBuffer", unpack_buffer, std::exchange(buffer, get(unpack_buffer_binding)));
    };
    swap_state();
    with_bound(texture, [&] {
      call("glTexSubImage2D", texture_2d, 0, 0, 0, width, height, rgba,
           floating ? float_type : unsigned_byte, pixels);
    });
    swap_state();
  }

 private:
  template <class... Values>
  void call(const char* name, Values... values) const {
    const GlContext::Function function = get_function_(name);
    if (function == nullptr) fail(Error::Kind::unsupported, "the OpenGL context lacks {}", name);
    reinterpret_cast<void (*)(Values...)>(function)(values...);
  }

  int get(unsigned key) const {
    int value = 0;
    call("glGetIntegerv", key, &value);
    return value;
  }

  template <class Work>
  void with_bound(unsigned texture, Work work) const {
    constexpr unsigned texture_binding_2d = 0x8069;
    const auto previous = static_cast<unsigned>(get(texture_binding_2d));
    call("glBindTexture", texture_2d, texture);
    work();
    call("glBindTexture", texture_2d, previous);
  }

  GlContext::Function (*get_function_)(const char*);
};

bool shares_with_gl(const Device& device) {
  std::size_t bytes = 0;
  clGetContextInfo(device.context(), CL_CONTEXT_PROPERTIES, 0, nullptr, &bytes);
  // PoCL crashes if asked for the properties of a context that has none.
  if (bytes == 0 || !opencl::offers(device, "cl_khr_gl_sharing")) return false;
  std::vector<cl_context_properties> properties(bytes / sizeof(cl_context_properties));
  clGetContextInfo(device.context(), CL_CONTEXT_PROPERTIES, bytes, properties.data(), nullptr);
  for (std::size_t i = 0; i < properties.size() && properties[i] != 0; i += 2) {
    if (properties[i] == CL_GL_CONTEXT_KHR) return device.info().images;
  }
  return false;
}

void check_texture(const Gl& gl, unsigned texture, const FrameLayout& to) {
  const image::PixelFormat& format = image::pixel_format(to.format);
  require(format.name == "rgba" || format.name == "rgbaf32le",
          "a texture takes rgba or rgbaf32le, not {}", to.format);
  require(to.planes.empty(), "a texture has no pitch or offset");
  require(texture != 0, "texture 0 cannot be converted into; make one with glGenTextures");
  const std::size_t width = gl.level_parameter(texture, Gl::texture_width);
  const std::size_t height = gl.level_parameter(texture, Gl::texture_height);
  require(width == to.width && height == to.height, "the texture is {}x{}, but a frame is {}x{}",
          width, height, to.width, to.height);
  const unsigned stored = gl.level_parameter(texture, Gl::internal_format);
  require(stored == (format.floating ? Gl::rgba32f : Gl::rgba8),
          "the texture's internal format is {:#x}, but {} needs {}", stored, format.name,
          format.floating ? "GL_RGBA32F" : "GL_RGBA8");
}

}  // namespace

Device share_with_gl(const Device& device, const GlContext& gl) {
  if (!opencl::offers(device, "cl_khr_gl_sharing") || !device.info().images ||
      gl.context == nullptr) {
    return device;
  }
  const auto get_info =
      opencl::extension_function<decltype(clGetGLContextInfoKHR)>(device, "clGetGLContextInfoKHR");
  const auto property = [](auto* handle) {
    return reinterpret_cast<cl_context_properties>(handle);
  };
  const cl_context_properties display =
      gl.api == GlContext::Api::egl ? CL_EGL_DISPLAY_KHR : CL_GLX_DISPLAY_KHR;
  const cl_context_properties properties[] = {CL_CONTEXT_PLATFORM,
                                              property(opencl::platform_of(device)),
                                              CL_GL_CONTEXT_KHR,
                                              property(gl.context),
                                              display,
                                              property(gl.display),
                                              0};
  // Success may still name no device, or another one.
  cl_device_id drawing = nullptr;
  std::size_t size = 0;
  if (get_info == nullptr ||
      get_info(properties, CL_CURRENT_DEVICE_FOR_GL_CONTEXT_KHR, sizeof drawing, &drawing, &size) !=
          CL_SUCCESS ||
      size == 0 || drawing != device.info().id) {
    return device;
  }
  const opencl::Context context(
      clCreateContext(properties, 1, &drawing, nullptr, nullptr, nullptr));
  return context ? Device::wrap(context.get(), drawing) : device;
}

struct TextureConverter::State {
  Device device;
  Gl gl;
  unsigned texture;
  /// The texture itself if it is shared, and otherwise a buffer that `staging` receives.
  opencl::Memory target = {};
  std::optional<opencl::Pinned> staging = {};
  std::optional<ConversionKernel> kernel = {};

  void run(const Data& frame, const std::vector<Argument>& arguments) const {
    opencl::keep_order(device);
    kernel->enqueue(device.queue(), frame, target.get(), 1, {.arguments = arguments});
    opencl::keep_order(device);
  }

  void convert_shared(const Data& frame, const std::vector<Argument>& arguments) const {
    const cl_mem image = target.get();
    const auto release = [&] {
      const cl_int status =
          clEnqueueReleaseGLObjects(device.queue(), 1, &image, 0, nullptr, nullptr);
      return status != CL_SUCCESS ? status : clFinish(device.queue());
    };
    gl.finish();
    check(clEnqueueAcquireGLObjects(device.queue(), 1, &image, 0, nullptr, nullptr),
          "take the texture from OpenGL", device);
    try {
      run(frame, arguments);
    } catch (...) {
      release();
      throw;
    }
    check(release(), "give the texture back to OpenGL", device);
  }

  void convert_by_copy(const Data& frame, const std::vector<Argument>& arguments) const {
    run(frame, arguments);
    const std::span<std::byte> pixels = staging->bytes();
    check(clEnqueueReadBuffer(device.queue(), target.get(), CL_TRUE, 0, pixels.size(),
                              pixels.data(), 0, nullptr, nullptr),
          "read the converted frame", device);
    const FrameLayout& to = kernel->conversion().to;
    gl.upload(texture, static_cast<int>(to.width), static_cast<int>(to.height),
              image::pixel_format(to.format).floating, pixels.data());
  }
};

TextureConverter::TextureConverter(const Device& device, const Conversion& conversion,
                                   const GlContext& gl, unsigned texture)
    : state_(new State{device, Gl(gl), texture}) {
  const FrameLayout to = image::checked(conversion).to;
  check_texture(state_->gl, texture, to);
  if (shares_with_gl(device)) {
    // A driver may refuse this one texture; copying still works.
    state_->target.reset(clCreateFromGLTexture(device.context(), CL_MEM_WRITE_ONLY, Gl::texture_2d,
                                               0, texture, nullptr));
  }
  if (!state_->target) {
    state_->target = opencl::allocate(device, to.least_bytes(), "a converted frame");
    state_->staging.emplace(device, to.least_bytes());
  }
  state_->kernel.emplace(
      device, conversion,
      shared() ? ConversionKernel::Target::texture : ConversionKernel::Target::buffer);
}

TextureConverter::TextureConverter(TextureConverter&&) noexcept = default;
TextureConverter& TextureConverter::operator=(TextureConverter&&) noexcept = default;
TextureConverter::~TextureConverter() = default;

void TextureConverter::convert(const Data& frame, const std::vector<Argument>& arguments) {
  if (shared()) {
    state_->convert_shared(frame, arguments);
  } else {
    state_->convert_by_copy(frame, arguments);
  }
}

bool TextureConverter::shared() const {
  return !state_->staging;
}

}  // namespace grism
