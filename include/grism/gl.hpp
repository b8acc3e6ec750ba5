#pragma once

#include <memory>

#include "grism/pixels.hpp"

namespace grism {

/// The caller's OpenGL context, which must be current whenever Grism is called with it.
/// Grism links no OpenGL library of its own.
struct GlContext {
  enum class Api { glx, egl };
  using Function = void (*)();

  /// Such as `glfwGetProcAddress` or `eglGetProcAddress`.
  Function (*get_function)(const char* name) = nullptr;
  /// Only `share_with_gl` needs these: a `GLXContext` and its `Display*`, or EGL's pair.
  Api api = Api::glx;
  void* context = nullptr;
  void* display = nullptr;
};

/// The same device in a new OpenCL context that shares textures with `gl`, or `device` itself
/// where `cl_khr_gl_sharing` does not work. Call it before making any buffer or plan.
GRISM_API Device share_with_gl(const Device& device, const GlContext& gl);

/// Converts frames into the caller's texture: straight into it on a device that shares with
/// OpenGL, and otherwise through pinned memory, with the same pixels.
class GRISM_API TextureConverter {
 public:
  /// `texture` is a complete `GL_TEXTURE_2D` of the frame's size: `GL_RGBA8` if `to` is `rgba`,
  /// `GL_RGBA32F` if it is `rgbaf32le`. Destroy the converter before resizing or deleting it.
  TextureConverter(const Device& device, const Conversion& conversion, const GlContext& gl,
                   unsigned texture);
  TextureConverter(TextureConverter&&) noexcept;
  TextureConverter& operator=(TextureConverter&&) noexcept;
  ~TextureConverter();

  /// Runs after all that is in the device's queue. On return the texture may be drawn.
  void convert(const Data& frame, const std::vector<Argument>& arguments = {});

  bool shared() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace grism
