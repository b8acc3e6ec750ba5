#include <epoxy/egl.h>
#include <epoxy/gl.h>

#include "grism/gl.hpp"
#include "image/support.hpp"

namespace grism::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr int width = 37, height = 11;

GlContext::Function get_function(const char* name) {
  if (std::string_view(name) == "glFinish") standin::record(name);
  return eglGetProcAddress(name);
}

/// A real OpenGL context that needs no display; `context` is null if there is none.
GlContext make_context() {
  if (!epoxy_has_egl() || !epoxy_has_egl_extension(nullptr, "EGL_MESA_platform_surfaceless")) {
    return {};
  }
  EGLDisplay display = eglGetPlatformDisplayEXT(EGL_PLATFORM_SURFACELESS_MESA, nullptr, nullptr);
  if (!eglInitialize(display, nullptr, nullptr) || !eglBindAPI(EGL_OPENGL_API)) return {};
  EGLContext context = eglCreateContext(display, nullptr, nullptr, nullptr);
  eglMakeCurrent(display, nullptr, nullptr, context);
  return {get_function, GlContext::Api::egl, context, display};
}

class Texture : public WithStandIn {
 protected:
  void SetUp() override {
    WithStandIn::SetUp();
    static const GlContext made = make_context();
    gl_ = made;
    if (gl_.context == nullptr) GTEST_SKIP() << "Mesa's EGL is not installed";
    glGenTextures(1, &texture_);
    glBindTexture(GL_TEXTURE_2D, texture_);
    glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, width, height, 0, GL_RGBA, GL_UNSIGNED_BYTE, nullptr);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_NEAREST);
  }

  Device sharing_device(const std::vector<standin::Fault>& faults = {}, bool draws_gl = true) {
    const auto store = [](unsigned, const void* pixels) {
      glTexSubImage2D(GL_TEXTURE_2D, 0, 0, 0, width, height, GL_BGRA, GL_UNSIGNED_BYTE, pixels);
    };
    standin::reset({faults, 0, true, false, draws_gl, width, height, store});
    return share_with_gl(Device::best(), gl_);
  }

  void expect_the_buffers_pixels(const Device& on, bool shared) {
    TextureConverter converter(on, conversion_, gl_, texture_);
    EXPECT_EQ(converter.shared(), shared);
    const Buffer frame(on, random_bytes(conversion_.from.frame_bytes(), ++seed_));
    converter.convert(frame);
    Bytes pixels(width * height * 4);
    glGetTexImage(GL_TEXTURE_2D, 0, GL_RGBA, GL_UNSIGNED_BYTE, pixels.data());
    const Buffer expected(on, pixels.size());
    Converter(on, conversion_).enqueue(on.queue(), frame, expected);
    EXPECT_TRUE(pixels == expected.read<std::uint8_t>());
    EXPECT_EQ(glGetError(), GL_NO_ERROR);
  }

  Conversion conversion_{{"nv12", width, height}, {"rgba"}};
  GlContext gl_;
  GLuint texture_ = 0;
  unsigned seed_ = 0;
};

TEST_F(Texture, IsCopiedIntoWhateverTheCallersUnpackingState) {
  glPixelStorei(GL_UNPACK_ROW_LENGTH, 50);
  expect_the_buffers_pixels(device(), false);
  GLint row_length = 0;
  glGetIntegerv(GL_UNPACK_ROW_LENGTH, &row_length);
  EXPECT_EQ(row_length, 50);
  glPixelStorei(GL_UNPACK_ROW_LENGTH, 0);
}

TEST_F(Texture, IsSharedInTheOrderOfTheSpecification) {
  const Device shared = sharing_device();
  expect_the_buffers_pixels(shared, true);
  conversion_.to.bottom_up = true;
  expect_the_buffers_pixels(shared, true);

  const Buffer frame(shared, conversion_.from.frame_bytes());
  standin::reset({.texture_width = width, .texture_height = height});
  TextureConverter(shared, conversion_, gl_, texture_).convert(frame);
  const std::vector<std::string> order = {"clCreateFromGLTexture",     "glFinish",
                                          "clEnqueueAcquireGLObjects", "clEnqueueNDRangeKernel",
                                          "clEnqueueReleaseGLObjects", "clFinish"};
  EXPECT_EQ(standin::calls(order), order);
}

TEST_F(Texture, IsCopiedIntoWhereverSharingIsRefused) {
  expect_the_buffers_pixels(sharing_device({}, false), false);
  expect_the_buffers_pixels(sharing_device({{"clGetGLContextInfoKHR", -1000}}), false);
  expect_the_buffers_pixels(sharing_device({{"clCreateContext", CL_INVALID_OPERATION, 2}}), false);
  expect_the_buffers_pixels(sharing_device({{"clCreateFromGLTexture"}}), false);
}

TEST_F(Texture, GoesBackToOpenGlAfterAFailure) {
  const Device shared = sharing_device({{"clEnqueueAcquireGLObjects"}, {"clEnqueueNDRangeKernel"}});
  TextureConverter converter(shared, conversion_, gl_, texture_);
  const Buffer frame(shared, conversion_.from.frame_bytes());
  EXPECT_THAT(error_of([&] { converter.convert(frame); }), HasSubstr("take the texture"));
  EXPECT_THAT(error_of([&] { converter.convert(frame); }), HasSubstr("CL_OUT_OF_RESOURCES"));
  EXPECT_THAT(standin::calls({"clEnqueueNDRangeKernel", "clEnqueueReleaseGLObjects"}),
              ElementsAre("clEnqueueNDRangeKernel", "clEnqueueReleaseGLObjects"));
}

TEST_F(Texture, MustHaveTheFramesSizeAndFormat) {
  const auto error = [&](const Conversion& conversion) {
    return error_of([&] { TextureConverter(device(), conversion, gl_, texture_); });
  };
  EXPECT_THAT(error({{"gray", 40, 11}}), HasSubstr("the texture is 37x11, but a frame is 40x11"));
  EXPECT_THAT(error({conversion_.from, {"rgbaf32le"}}), HasSubstr("GL_RGBA32F"));
}

}  // namespace
}  // namespace grism::test
