#include "display/window/window.hpp"

#include <GLFW/glfw3.h>
#include <backends/imgui_impl_glfw.h>
#include <backends/imgui_impl_opengl3.h>
#include <dlfcn.h>
#include <epoxy/gl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "support/fail.hpp"

namespace grism::display {
namespace {

[[noreturn]] void cannot_open() {
  const char* reported = nullptr;
  glfwGetError(&reported);
  const std::string cause = reported != nullptr ? reported : "no cause was given";
  glfwTerminate();
  fail(Error::Kind::unsupported, "cannot open a window, which needs a display and OpenGL 3.2: {}",
       cause);
}

GLFWwindow* open(const std::string& title, int width, int height) {
#ifdef GLFW_PLATFORM
  // GLFW 3.4 would try Wayland first, whose library complains on standard error.
  const char* wayland = std::getenv("WAYLAND_DISPLAY");
  if ((wayland == nullptr || *wayland == 0) && std::getenv("DISPLAY") != nullptr) {
    glfwInitHint(GLFW_PLATFORM, GLFW_PLATFORM_X11);
  }
#endif
  if (glfwInit() != GLFW_TRUE) cannot_open();
  if (GLFWmonitor* monitor = glfwGetPrimaryMonitor()) {
    int room_across = 0, room_down = 0;
    glfwGetMonitorWorkarea(monitor, nullptr, nullptr, &room_across, &room_down);
    if (room_across > 0) width = std::min(width, room_across), height = std::min(height, room_down);
  }
  glfwWindowHint(GLFW_CONTEXT_VERSION_MAJOR, 3);
  glfwWindowHint(GLFW_CONTEXT_VERSION_MINOR, 2);
  glfwWindowHint(GLFW_OPENGL_PROFILE, GLFW_OPENGL_CORE_PROFILE);
  glfwWindowHint(GLFW_OPENGL_FORWARD_COMPAT, GLFW_TRUE);
  glfwWindowHint(GLFW_SCALE_TO_MONITOR, GLFW_TRUE);
  glfwWindowHintString(GLFW_X11_CLASS_NAME, "grism");
  glfwWindowHintString(GLFW_X11_INSTANCE_NAME, "grism");
  GLFWwindow* window = glfwCreateWindow(width, height, title.c_str(), nullptr, nullptr);
  if (window == nullptr) cannot_open();
  return window;
}

/// Calls a function without arguments in a library that GLFW has loaded, if it has.
void* ask(const char* library, const char* name) {
  void* handle = dlopen(library, RTLD_LAZY | RTLD_NOLOAD);
  if (handle == nullptr) return nullptr;
  void* answer = reinterpret_cast<void* (*)()>(dlsym(handle, name))();
  dlclose(handle);
  return answer;
}

AppWindow::Events& events_of(GLFWwindow* window) {
  return *static_cast<AppWindow::Events*>(glfwGetWindowUserPointer(window));
}

}  // namespace

AppWindow::AppWindow(const std::string& title, int width, int height)
    : window_(open(title, width, height), [](GLFWwindow*) { glfwTerminate(); }), title_(title) {
  glfwMakeContextCurrent(window_.get());
  glfwSwapInterval(1);
  listen();
  start_imgui();
}

AppWindow::~AppWindow() {
  ImGui_ImplOpenGL3_Shutdown();
  ImGui_ImplGlfw_Shutdown();
  ImGui::DestroyContext();
}

// ImGui's own callbacks, which are installed later, pass everything on to these.
void AppWindow::listen() {
  glfwSetWindowUserPointer(window_.get(), &events_);
  glfwSetKeyCallback(window_.get(), [](GLFWwindow* window, int key, int, int action, int) {
    if (action == GLFW_RELEASE || ImGui::GetIO().WantTextInput) return;
    events_of(window).keys.push_back(key);
  });
  glfwSetCharCallback(window_.get(), [](GLFWwindow* window, unsigned letter) {
    if (letter > 127 || ImGui::GetIO().WantTextInput) return;
    events_of(window).typed += static_cast<char>(letter);
  });
  glfwSetDropCallback(window_.get(), [](GLFWwindow* window, int count, const char** paths) {
    events_of(window).dropped_files.assign(paths, paths + count);
  });
}

void AppWindow::start_imgui() {
  int width = 0;
  glfwGetWindowSize(window_.get(), &width, nullptr);
  glfwGetWindowContentScale(window_.get(), &scale_, nullptr);
  const float pixels_per_unit = pixel_size().x / static_cast<float>(width);
  scale_ /= pixels_per_unit;

  ImGui::CreateContext();
  ImGui::GetStyle().FrameRounding = 3;
  ImGui::GetStyle().ScaleAllSizes(scale_);
  ImGuiIO& io = ImGui::GetIO();
  io.IniFilename = nullptr;
  if (access(GRISM_WINDOW_FONT, R_OK) == 0) {
    // Latin-1, Greek, dashes, arrows and the minus sign.
    static const ImWchar letters[] = {0x20,   0xFF,   0x391,  0x3C9,  0x2013, 0x2026,
                                      0x2190, 0x2193, 0x2212, 0x2212, 0};
    io.Fonts->AddFontFromFileTTF(GRISM_WINDOW_FONT, 15 * scale_ * pixels_per_unit, nullptr,
                                 letters);
    large_font_ = io.Fonts->AddFontFromFileTTF(GRISM_WINDOW_FONT, 26 * scale_ * pixels_per_unit);
    io.FontGlobalScale = 1 / pixels_per_unit;
  } else {
    io.FontGlobalScale = scale_;
  }
  ImGui_ImplGlfw_InitForOpenGL(window_.get(), true);
  ImGui_ImplOpenGL3_Init("#version 150");
}

bool AppWindow::begin_frame(double seconds) {
  events_ = {};
  settled_ = !settled_ || seconds <= 0;
  if (settled_) {
    glfwPollEvents();
  } else {
    const double due = glfwGetTime() + seconds;
    glfwWaitEventsTimeout(seconds);
    settled_ = glfwGetTime() >= due;
  }
  if (glfwWindowShouldClose(window_.get()) == GLFW_TRUE) return false;
  ImGui_ImplOpenGL3_NewFrame();
  ImGui_ImplGlfw_NewFrame();
  ImGui::NewFrame();
  return true;
}

void AppWindow::end_frame(std::vector<std::byte>* pixels) {
  ImGui::Render();
  int width = 0, height = 0;
  glfwGetFramebufferSize(window_.get(), &width, &height);
  glViewport(0, 0, width, height);
  glClearColor(0.06F, 0.06F, 0.07F, 1);
  glClear(GL_COLOR_BUFFER_BIT);
  ImGui_ImplOpenGL3_RenderDrawData(ImGui::GetDrawData());
  if (pixels != nullptr) {
    const std::size_t row_bytes = std::size_t{4} * width;
    pixels->resize(row_bytes * height);
    for (int row = 0; row < height; ++row) {
      glReadPixels(0, height - 1 - row, width, 1, GL_RGBA, GL_UNSIGNED_BYTE,
                   pixels->data() + row * row_bytes);
    }
  }
  glfwSwapBuffers(window_.get());
}

void AppWindow::wake() {
  glfwPostEmptyEvent();
}

ImVec2 AppWindow::pixel_size() const {
  int width = 0, height = 0;
  glfwGetFramebufferSize(window_.get(), &width, &height);
  return {static_cast<float>(width), static_cast<float>(height)};
}

// GLFW's own native functions differ between its X11 and Wayland builds.
GlContext AppWindow::gl() const {
  if (void* context = ask("libEGL.so.1", "eglGetCurrentContext")) {
    return {glfwGetProcAddress, GlContext::Api::egl, context,
            ask("libEGL.so.1", "eglGetCurrentDisplay")};
  }
  return {glfwGetProcAddress, GlContext::Api::glx, ask("libGLX.so.0", "glXGetCurrentContext"),
          ask("libGLX.so.0", "glXGetCurrentDisplay")};
}

std::uint64_t AppWindow::x11_id() const {
  void* function = dlsym(RTLD_DEFAULT, "glfwGetX11Window");
  if (function == nullptr) return 0;
  return reinterpret_cast<unsigned long (*)(GLFWwindow*)>(function)(window_.get());
}

void AppWindow::keep_open() {
  glfwSetWindowShouldClose(window_.get(), GLFW_FALSE);
}

void AppWindow::set_title(const std::string& title) {
  if (title == title_) return;
  title_ = title;
  glfwSetWindowTitle(window_.get(), title.c_str());
}

void AppWindow::toggle_full_screen() {
  auto& [x, y, width, height] = before_full_screen_;
  if (glfwGetWindowMonitor(window_.get()) != nullptr) {
    glfwSetWindowMonitor(window_.get(), nullptr, x, y, width, height, GLFW_DONT_CARE);
  } else if (GLFWmonitor* monitor = glfwGetPrimaryMonitor()) {
    glfwGetWindowPos(window_.get(), &x, &y);
    glfwGetWindowSize(window_.get(), &width, &height);
    const GLFWvidmode& mode = *glfwGetVideoMode(monitor);
    glfwSetWindowMonitor(window_.get(), monitor, 0, 0, mode.width, mode.height, mode.refreshRate);
  }
}

void AppWindow::close() {
  glfwSetWindowShouldClose(window_.get(), GLFW_TRUE);
}

}  // namespace grism::display
