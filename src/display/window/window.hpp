#pragma once

#include <imgui.h>

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "grism/gl.hpp"

struct GLFWwindow;

namespace grism::display {

/// A window with OpenGL 3.2 and Dear ImGui. There is one at a time, on the main thread:
///
///     while (window.begin_frame()) { ...ImGui calls...; window.end_frame(); }
class AppWindow {
 public:
  /// What happened since the frame before. Keys that went into a text field are left out.
  struct Events {
    /// `GLFW_KEY_...`, again for each repeat.
    std::vector<int> keys;
    /// The ASCII characters that those keys make in the user's layout.
    std::string typed;
    std::vector<std::string> dropped_files;
  };

  /// The size is a wish: it shrinks to fit the screen.
  AppWindow(const std::string& title, int width, int height);
  AppWindow(const AppWindow&) = delete;
  ~AppWindow();

  /// Waits up to `seconds` for the user or for `wake`. False once the window is closed.
  bool begin_frame(double seconds = 0);
  /// Draws and shows the frame. With `pixels`, also returns it as RGBA, top row first.
  void end_frame(std::vector<std::byte>* pixels = nullptr);
  /// Ends the wait in `begin_frame`. Any thread may call it.
  static void wake();

  const Events& events() const { return events_; }
  /// In the screen's own pixels. ImGui's units may be coarser.
  ImVec2 pixel_size() const;
  /// By how much text and margins are enlarged for a dense screen.
  float scale() const { return scale_; }
  /// Null if there is only ImGui's own.
  ImFont* large_font() const { return large_font_; }
  GlContext gl() const;
  /// By which another program can embed the window; 0 if it is not on X11.
  std::uint64_t x11_id() const;

  void set_title(const std::string& title);
  void toggle_full_screen();
  void close();
  /// Undoes a close, the user's too.
  void keep_open();

 private:
  void listen();
  void start_imgui();

  std::unique_ptr<GLFWwindow, void (*)(GLFWwindow*)> window_;
  Events events_;
  std::string title_;
  float scale_ = 1;
  ImFont* large_font_ = nullptr;
  /// ImGui settles a frame after the input that changed it.
  bool settled_ = false;
  struct {
    int x, y, width, height;
  } before_full_screen_ = {};
};

}  // namespace grism::display
