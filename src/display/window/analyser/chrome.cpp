#include "display/window/analyser/chrome.hpp"

#include <GLFW/glfw3.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <numeric>
#include <utility>

#include "display/canvas.hpp"

namespace grism::display {
namespace {

constexpr std::pair<int, const char*> named_keys[] = {
    {GLFW_KEY_UP, "Up"},        {GLFW_KEY_DOWN, "Down"},      {GLFW_KEY_LEFT, "Left"},
    {GLFW_KEY_RIGHT, "Right"},  {GLFW_KEY_HOME, "Home"},      {GLFW_KEY_END, "End"},
    {GLFW_KEY_PAGE_UP, "PgUp"}, {GLFW_KEY_PAGE_DOWN, "PgDn"}, {GLFW_KEY_TAB, "Tab"},
    {GLFW_KEY_F11, "F11"},      {GLFW_KEY_ESCAPE, "Esc"}};

}  // namespace

void set_style(float scale) {
  ImGuiStyle& style = ImGui::GetStyle();
  style.WindowBorderSize = 0;
  style.WindowPadding = {10 * scale, 8 * scale};
  style.ItemSpacing = {6 * scale, 4 * scale};
  style.GrabRounding = style.PopupRounding = style.FrameRounding;
  const auto paint = [&](Colour colour, std::initializer_list<ImGuiCol> parts) {
    for (const ImGuiCol part : parts) {
      style.Colors[part] = ImGui::ColorConvertU32ToFloat4(imgui_colour(colour));
    }
  };
  paint(ink::text, {ImGuiCol_Text});
  paint(ink::faint, {ImGuiCol_TextDisabled});
  paint(ink::chrome, {ImGuiCol_PopupBg, ImGuiCol_ScrollbarBg});
  paint(0x242936, {ImGuiCol_FrameBg, ImGuiCol_TableHeaderBg});
  paint(0x2E3547, {ImGuiCol_Button, ImGuiCol_Header});
  paint(0x3B4763, {ImGuiCol_FrameBgHovered, ImGuiCol_ButtonHovered, ImGuiCol_HeaderHovered});
  paint(0x2B4466, {ImGuiCol_FrameBgActive, ImGuiCol_ButtonActive, ImGuiCol_HeaderActive});
  paint(ink::accent, {ImGuiCol_CheckMark});
  paint(0x35608F, {ImGuiCol_SliderGrab, ImGuiCol_SliderGrabActive});
}

Box whole_window() {
  return {0, 0, ImGui::GetIO().DisplaySize.x, ImGui::GetIO().DisplaySize.y};
}

void begin_screen() {
  ImGui::SetNextWindowPos({0, 0});
  ImGui::SetNextWindowSize(ImGui::GetIO().DisplaySize);
  ImGui::Begin("screen", nullptr,
               ImGuiWindowFlags_NoScrollbar | ImGuiWindowFlags_NoScrollWithMouse |
                   ImGuiWindowFlags_NoTitleBar | ImGuiWindowFlags_NoResize |
                   ImGuiWindowFlags_NoMove | ImGuiWindowFlags_NoBackground |
                   ImGuiWindowFlags_NoBringToFrontOnFocus | ImGuiWindowFlags_NoNav);
}

void begin_last_frame(AppWindow& window) {
  window.keep_open();
  window.begin_frame();
  ImGui::GetIO().MousePos = {-FLT_MAX, -FLT_MAX};
}

std::string end_frame_as_png(AppWindow& window) {
  const ImVec2 size = window.pixel_size();
  std::vector<std::byte> rgba;
  window.end_frame(&rgba);
  std::vector<Colour> pixels(static_cast<std::size_t>(size.x) * static_cast<std::size_t>(size.y));
  rgba.resize(4 * pixels.size());
  for (std::size_t i = 0; i < pixels.size(); ++i) {
    for (int part = 0; part < 3; ++part) {
      pixels[i] = pixels[i] << 8 | std::to_integer<Colour>(rgba[4 * i + part]);
    }
  }
  Canvas canvas(static_cast<std::size_t>(size.x), static_cast<std::size_t>(size.y), 0);
  canvas.image({0, 0, size.x, size.y}, pixels);
  return canvas.png();
}

std::size_t pixels_in(double units) {
  return static_cast<std::size_t>(
      std::max(std::round(units * ImGui::GetIO().DisplayFramebufferScale.x), 1.0));
}

bool fit(std::optional<Texture>& texture, std::size_t width, std::size_t height) {
  if (texture && texture->width() == width && texture->height() == height) return false;
  texture.emplace(width, height);
  return true;
}

Point pointer_place() {
  return {ImGui::GetIO().MousePos.x + 0.5, ImGui::GetIO().MousePos.y + 0.5};
}

void claim(const char* name, const Box& box) {
  ImGui::SetCursorScreenPos(imgui_point({box.left, box.top}));
  ImGui::InvisibleButton(name, imgui_point({box.width(), box.height()}));
}

std::string name_of_letter(char letter) {
  if (letter == ' ') return "Space";
  return {letter == '=' ? '+' : static_cast<char>(std::toupper(letter))};
}

std::string name_of_key(int glfw_key) {
  const auto* named = std::ranges::find(named_keys, glfw_key, &std::pair<int, const char*>::first);
  return named != std::end(named_keys) ? named->second : "";
}

void draw_help(const Pen& pen, const Box& room, const HelpLines& lines) {
  const std::size_t rows = (lines.size() + 1) / 2;
  const double em = ImGui::GetFontSize(), line = 1.4 * em,
               column = std::min(24 * em, room.width() / 2);
  const double left = room.left + room.width() / 2 - column;
  const double top = room.top + (room.height() - rows * line) / 2;
  const Box box{left, top - em, left + 2 * column, top + rows * line + em};
  pen.fill(box, ink::chrome, 1, 8);
  for (std::size_t i = 0; i < lines.size(); ++i) {
    const Point at{left + (i < rows ? 0 : column) + 6.5 * em, top + (i % rows + 0.5) * line};
    pen.text(at, lines[i].first, ink::accent, {1, 0.5});
    pen.text({at.x + em, at.y}, lines[i].second, ink::text, {});
  }
}

void draw_status(const Pen& pen, const Box& box, const std::vector<std::string>& items,
                 Colour colour) {
  pen.fill(box, ink::chrome);
  const double gap = 14 * pen.scale;
  double x = 0;
  for (const std::string& item : items) {
    if (x > 0) pen.upright(x, box.top + gap / 2, box.bottom - gap / 2, ink::edge);
    x = pen.text({x + gap, std::midpoint(box.top, box.bottom)}, item,
                 std::exchange(colour, ink::faint), {})
            .right +
        gap;
  }
}

void draw_notices(const Pen& pen, const Box& box, Notices& notices) {
  const double gap = 14 * pen.scale;
  double y = box.bottom - gap / 2;
  for (const Notices::Notice& notice : notices.current()) {
    y = pen.plate({box.left + gap / 2, y}, notice.text, notice.warning ? ink::alarm : ink::text,
                  {0, 1}, box)
            .top -
        gap / 4;
  }
}

void draw_colour_bar(const Pen& pen, const Box& box, const ColourMap& colours, const Ruler& ruler,
                     const char* unit) {
  for (int step = 0; step < box.height(); step += 2) {
    const double y = box.top + step;
    pen.fill({box.left, y, box.right, std::min(y + 2, box.bottom)},
             colours((box.bottom - y - 1) / box.height()));
  }
  pen.frame(box, ink::edge);
  const double half = ImGui::GetFontSize() / 2;
  for (const Ruler::Tick& tick : ruler.ticks) {
    pen.level(tick.pixel, box.right, box.right + 3 * pen.scale, ink::faint);
    pen.text({box.right + 6 * pen.scale,
              std::max(std::min(tick.pixel, box.bottom - half), box.top + half)},
             tick.label + unit, ink::faint, {0, 0.5});
  }
}

void draw_readout(const Pen& pen, const Box& room, const std::string& text) {
  const Point place = pointer_place();
  const double away = 14 * pen.scale;
  const bool on_left = place.x + 2 * away + ImGui::CalcTextSize(text.c_str()).x > room.right;
  pen.plate({place.x + (on_left ? -away : away), place.y + away}, text, ink::text,
            {on_left ? 1.0 : 0.0, 0}, room);
}

}  // namespace grism::display
