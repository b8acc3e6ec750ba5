#pragma once

#include "display/notices.hpp"
#include "display/window/analyser/pen.hpp"
#include "display/window/texture.hpp"
#include "display/window/window.hpp"

/// The parts that the live analyser's window and the inspector's have in common.
namespace grism::display {

void set_style(float scale);
Box whole_window();
/// Begins the one ImGui window that fills the screen. `ImGui::End` ends it.
void begin_screen();
/// For a picture of a window that is closing. It shows nothing of where the pointer happens to be.
void begin_last_frame(AppWindow& window);
std::string end_frame_as_png(AppWindow& window);

/// Of the screen's own, in so many of ImGui's units.
std::size_t pixels_in(double units);
/// True if the texture is a new one.
bool fit(std::optional<Texture>& texture, std::size_t width, std::size_t height);
/// Of the pointer's pixel, its middle.
Point pointer_place();
/// Makes the box an item that can be pointed at and dragged.
void claim(const char* name, const Box& box);

/// The names by which the lists of keys know them, such as "Up", "Space" or "Z". A key that is not
/// one of them has an empty name.
std::string name_of_letter(char letter);
std::string name_of_key(int glfw_key);

/// Each line is an input and what it does.
using HelpLines = std::vector<std::pair<std::string, const char*>>;
template <class Keys>
void add_keys(HelpLines& lines, const Keys& keys) {
  for (const auto& key : keys) {
    if (key.help != nullptr) lines.emplace_back(key.name, key.help);
    if (key.help == nullptr) lines.back().first += std::string("   ") + key.name;
  }
}
void draw_help(const Pen& pen, const Box& room, const HelpLines& lines);
/// The first item has the colour.
void draw_status(const Pen& pen, const Box& box, const std::vector<std::string>& items,
                 Colour colour);
/// Over the foot of the box.
void draw_notices(const Pen& pen, const Box& box, Notices& notices);
void draw_colour_bar(const Pen& pen, const Box& box, const ColourMap& colours, const Ruler& ruler,
                     const char* unit);
/// Beside the pointer, on the side that has room.
void draw_readout(const Pen& pen, const Box& room, const std::string& text);

}  // namespace grism::display
