#include "display/canvas.hpp"

#include <cairo.h>
#include <png.h>

#include <algorithm>
#include <numbers>
#include <vector>

#include "support/fail.hpp"

namespace grism::display {
namespace {

cairo_t* create(std::size_t width, std::size_t height) {
  cairo_surface_t* surface = cairo_image_surface_create(CAIRO_FORMAT_RGB24, static_cast<int>(width),
                                                        static_cast<int>(height));
  cairo_t* cairo = cairo_create(surface);
  cairo_surface_destroy(surface);
  return cairo;
}

void check(cairo_status_t status) {
  if (status == CAIRO_STATUS_SUCCESS) return;
  fail(Error::Kind::io, "cannot draw the picture: {}", cairo_status_to_string(status));
}

void set_colour(cairo_t* cairo, Colour colour, double opacity = 1) {
  cairo_set_source_rgba(cairo, (colour >> 16 & 255) / 255.0, (colour >> 8 & 255) / 255.0,
                        (colour & 255) / 255.0, opacity);
}

void add_rectangle(cairo_t* cairo, const Box& box, double margin = 0) {
  cairo_rectangle(cairo, box.left - margin, box.top - margin, box.width() + 2 * margin,
                  box.height() + 2 * margin);
}

Colour* row_of(cairo_t* cairo, std::size_t y) {
  cairo_surface_t* surface = cairo_get_target(cairo);
  cairo_surface_flush(surface);
  return reinterpret_cast<Colour*>(cairo_image_surface_get_data(surface) +
                                   y * cairo_image_surface_get_stride(surface));
}

/// Text that Cairo cannot decode, as a file's name may be, would spoil the whole picture.
std::string drawable(cairo_t* cairo, std::string words) {
  cairo_surface_t* surface = cairo_get_target(cairo);
  cairo_t* trial = cairo_create(surface);
  cairo_text_extents_t extents;
  cairo_text_extents(trial, words.c_str(), &extents);
  const bool decoded = cairo_status(trial) == CAIRO_STATUS_SUCCESS;
  cairo_destroy(trial);
  for (char& letter : words) {
    const auto code = static_cast<unsigned char>(letter);
    if (code < ' ') letter = ' ';
    if (code >= 128 && !decoded) letter = '?';
  }
  return words;
}

}  // namespace

Canvas::Canvas(std::size_t width, std::size_t height, Colour background)
    : cairo_(create(width, height), cairo_destroy) {
  check(cairo_status(cairo_.get()));
  set_colour(cairo_.get(), background);
  cairo_paint(cairo_.get());
  // Coloured fringes suit one screen, not a file.
  cairo_font_options_t* options = cairo_font_options_create();
  cairo_font_options_set_antialias(options, CAIRO_ANTIALIAS_GRAY);
  cairo_font_options_set_hint_metrics(options, CAIRO_HINT_METRICS_OFF);
  cairo_set_font_options(cairo_.get(), options);
  cairo_font_options_destroy(options);
}

void Canvas::fill(const Box& box, Colour colour, double opacity) {
  set_colour(cairo_.get(), colour, opacity);
  add_rectangle(cairo_.get(), box);
  cairo_fill(cairo_.get());
}

void Canvas::frame(const Box& box, Colour colour, double width, double opacity) {
  set_colour(cairo_.get(), colour, opacity);
  cairo_set_line_width(cairo_.get(), width);
  cairo_set_line_join(cairo_.get(), CAIRO_LINE_JOIN_MITER);
  add_rectangle(cairo_.get(), box, width / 2);
  cairo_stroke(cairo_.get());
}

void Canvas::line(std::span<const Point> points, Colour colour, double width, double opacity) {
  set_colour(cairo_.get(), colour, opacity);
  cairo_set_line_width(cairo_.get(), width);
  cairo_set_line_join(cairo_.get(), CAIRO_LINE_JOIN_ROUND);
  for (const Point& point : points) cairo_line_to(cairo_.get(), point.x, point.y);
  cairo_stroke(cairo_.get());
}

void Canvas::image(const Box& box, std::span<const Colour> pixels) {
  const auto width = static_cast<std::size_t>(box.width());
  for (std::size_t row = 0; row * width < pixels.size(); ++row) {
    std::ranges::copy(pixels.subspan(row * width, width),
                      row_of(cairo_.get(), static_cast<std::size_t>(box.top) + row) +
                          static_cast<std::size_t>(box.left));
  }
  cairo_surface_mark_dirty(cairo_get_target(cairo_.get()));
}

double Canvas::text_width(const std::string& words, const Text& style) {
  cairo_select_font_face(cairo_.get(), "DejaVu Sans", CAIRO_FONT_SLANT_NORMAL,
                         style.bold ? CAIRO_FONT_WEIGHT_BOLD : CAIRO_FONT_WEIGHT_NORMAL);
  cairo_set_font_size(cairo_.get(), style.size);
  cairo_text_extents_t extents;
  cairo_text_extents(cairo_.get(), drawable(cairo_.get(), words).c_str(), &extents);
  return extents.x_advance;
}

double Canvas::text(Point point, const std::string& words, const Text& style) {
  cairo_t* cairo = cairo_.get();
  const double width = text_width(words, style);
  cairo_save(cairo);
  set_colour(cairo, style.colour);
  cairo_translate(cairo, point.x, point.y);
  if (style.upwards) cairo_rotate(cairo, -std::numbers::pi / 2);
  cairo_move_to(cairo, -style.anchor * width, 0.365 * style.size);
  cairo_show_text(cairo, drawable(cairo, words).c_str());
  cairo_new_path(cairo);
  cairo_restore(cairo);
  return width;
}

std::string Canvas::shortened(std::string words, const Text& style, double width) {
  if (text_width(words, style) <= width) return words;
  words = drawable(cairo_.get(), words);
  const auto cut_before = [&](std::size_t end) {
    while (end > 0 && (words[end] & 0xC0) == 0x80) --end;  // Not within a character.
    words.resize(end);
  };
  cut_before(std::min<std::size_t>(words.size(), 400));
  while (!words.empty() && text_width(words + "…", style) > width) cut_before(words.size() - 1);
  return words + "…";
}

void Canvas::clip(const Box& box) {
  add_rectangle(cairo_.get(), box);
  cairo_clip(cairo_.get());
}

void Canvas::unclip() {
  cairo_reset_clip(cairo_.get());
}

Colour Canvas::pixel(std::size_t x, std::size_t y) const {
  return row_of(cairo_.get(), y)[x] & 0xFFFFFF;
}

std::string Canvas::png() const {
  check(cairo_status(cairo_.get()));
  cairo_surface_t* surface = cairo_get_target(cairo_.get());
  // Cairo's own writer takes longer than the analysis of gigabytes.
  png_image image = {.version = PNG_IMAGE_VERSION,
                     .width = static_cast<png_uint_32>(cairo_image_surface_get_width(surface)),
                     .height = static_cast<png_uint_32>(cairo_image_surface_get_height(surface)),
                     .format = PNG_FORMAT_RGB,
                     .flags = PNG_IMAGE_FLAG_FAST};
  std::vector<png_byte> colours(PNG_IMAGE_SIZE(image));
  auto colour = colours.begin();
  for (std::size_t y = 0; y < image.height; ++y) {
    for (const Colour pixel : std::span(row_of(cairo_.get(), y), image.width)) {
      *colour++ = pixel >> 16, *colour++ = pixel >> 8, *colour++ = pixel;
    }
  }
  std::string file(PNG_IMAGE_PNG_SIZE_MAX(image), '\0');
  png_alloc_size_t size = file.size();
  if (png_image_write_to_memory(&image, file.data(), &size, 0, colours.data(), 0, nullptr) == 0) {
    fail(Error::Kind::io, "cannot encode the picture: {}", image.message);
  }
  file.resize(size);
  return file;
}

}  // namespace grism::display
