#include <GLFW/glfw3.h>
#include <epoxy/gl.h>

#include <optional>

#include "display/window/window.hpp"
#include "doctor/check.hpp"
#include "support/fail.hpp"

namespace grism::doctor {

std::string check_shared_texture(const Device& device) {
  constexpr int width = 37, height = 11;
  std::optional<display::AppWindow> window;
  try {
    if (glfwInit() == GLFW_TRUE) glfwWindowHint(GLFW_VISIBLE, GLFW_FALSE);
    window.emplace("grism doctor", width, height);
  } catch (const Error& error) {
    throw Check::Skip{error.what()};
  }
  std::vector<std::uint8_t> frame(4 * width * height), drawn(frame.size());
  for (std::size_t i = 0; i < frame.size(); ++i) frame[i] = i % 251;
  GLuint texture = 0;
  glGenTextures(1, &texture);
  glBindTexture(GL_TEXTURE_2D, texture);
  glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_NEAREST);
  glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, width, height, 0, GL_RGBA, GL_UNSIGNED_BYTE,
               drawn.data());

  const Device shared = share_with_gl(device, window->gl());
  TextureConverter converter(shared, {.from = {"rgba", width, height}}, window->gl(), texture);
  if (!converter.shared()) {
    throw Check::Skip{"not with this display's OpenGL; frames reach a window by a copy"};
  }
  converter.convert(Buffer(shared, frame));
  glGetTexImage(GL_TEXTURE_2D, 0, GL_RGBA, GL_UNSIGNED_BYTE, drawn.data());
  require(drawn == frame, "OpenGL does not see the pixels that OpenCL wrote");
  return {};
}

}  // namespace grism::doctor
