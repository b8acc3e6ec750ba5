// The inspector's keys and its spectrogram. The selection is in inspector_selection.cpp.
#include "display/window/analyser/inspector.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "display/paint.hpp"
#include "display/units.hpp"
#include "display/window/analyser/pane.hpp"
#include "display/wording.hpp"
#include "spectrum/frames.hpp"

namespace grism::display {
namespace {

/// The closest view shows so many frames.
constexpr double least_frames = 8;

void zoom(Range& part, Range whole, double least, double factor, double about, double shift) {
  const double old = part.high - part.low, most = whole.high - whole.low;
  const double size = std::min(std::max(old * factor, std::min(least, old)), most);
  const double low = std::lerp(part.low, part.high, about) + (shift - about) * size;
  part.low = std::max(std::min(low, whole.high - size), whole.low);
  part.high = size == most ? whole.high : part.low + size;
}

}  // namespace

Inspector::Inspector(AppWindow& window, Document& document, Notices& notices, Options options)
    : window_(window),
      document_(document),
      notices_(notices),
      options_(std::move(options)),
      levels_(options_.levels.value_or(Preferences().waterfall_levels)) {
  set_style(window.scale());
}

/// A key with no help of its own shares the line of the one before it.
std::span<const Inspector::Key> Inspector::keys() {
  static constexpr Key all[] = {
      {"-", "Longer, shorter time", [](Inspector& i) { i.zoom_time(2); }},
      {"+", nullptr, [](Inspector& i) { i.zoom_time(0.5); }},
      {"Up", "Earlier, later", [](Inspector& i) { i.zoom_time(1, 0.5, -0.25); }},
      {"Down", nullptr, [](Inspector& i) { i.zoom_time(1, 0.5, 0.25); }},
      {"W", "Wider, narrower band", [](Inspector& i) { i.zoom_band(2); }},
      {"S", nullptr, [](Inspector& i) { i.zoom_band(0.5); }},
      {"A", "Pan down, up", [](Inspector& i) { i.zoom_band(1, 0.5, -0.125); }},
      {"D", nullptr, [](Inspector& i) { i.zoom_band(1, 0.5, 0.125); }},
      {"Home", "The whole recording", [](Inspector& i) { i.options_.view = i.document_.whole(); }},
      {"Left", "Previous, next in the folder", [](Inspector& i) { i.go(-1); }},
      {"Right", nullptr, [](Inspector& i) { i.go(1); }},
      {"Z", "Zoom to the box",
       [](Inspector& i) {
         if (const Region* box = i.selected()) i.options_.view = *box;
       }},
      {"[", "Halve, double the FFT size", [](Inspector& i) { i.change_size(false); }},
      {"]", nullptr, [](Inspector& i) { i.change_size(true); }},
      {"F", "Let the levels follow the view again",
       [](Inspector& i) {
         i.options_.levels.reset();
         i.fit_levels();
       }},
      {",", "Fewer, more symbols in the box", [](Inspector& i) { --i.symbols_; }},
      {".", nullptr, [](Inspector& i) { ++i.symbols_; }},
      {"X", "Cut the box to a file",
       [](Inspector& i) {
         if (const Region* box = i.selected()) i.document_.cut(*box, i.options_.folder);
       }},
      {"N", "Save the box as an annotation",
       [](Inspector& i) {
         if (const Region* box = i.selected()) i.document_.annotate(*box, i.label_.data());
       }},
      {"C", "Clear the box", [](Inspector& i) { i.document_.select(i.selection_ = std::nullopt); }},
      {"I", "Save a picture", [](Inspector& i) { i.wants_picture_ = true; }},
      {"F11", "Full screen", [](Inspector& i) { i.window_.toggle_full_screen(); }},
      {"?", "This list", [](Inspector& i) { i.helping_ ^= true; }},
      {"Esc", "Quit", [](Inspector& i) { i.quit_ = !std::exchange(i.helping_, false); }}};
  return all;
}

void Inspector::press(std::string_view key) {
  const auto found = std::ranges::find(keys(), key, &Key::name);
  // A box that is being dragged is not a selection yet.
  if (found != keys().end() && grip_.time == nullptr && grip_.hertz == nullptr) found->act(*this);
}

void Inspector::zoom_time(double factor, double about, double shift) {
  const double least = least_frames * options_.settings.hop() / *document_.info().rate;
  zoom(options_.view.time, document_.whole().time, least, factor, about, shift);
}

void Inspector::zoom_band(double factor, double about, double shift) {
  const double least = document_.least_band(options_.view, options_.settings);
  zoom(options_.view.band, document_.whole().band, least, factor, about, shift);
}

void Inspector::change_size(bool upwards) {
  AnalyserSettings changed = options_.settings;
  changed.fft_size = upwards ? 2 * changed.fft_size : changed.fft_size / 2;
  if (changed.fft_size >= spectrum::smallest_fft && changed.fft_size <= spectrum::largest_fft &&
      changed.span() <= document_.info().samples) {
    options_.settings = changed;
  }
}

void Inspector::go(int step) {
  if (options_.place + step < options_.places) {
    step_ = step;
  } else if (options_.places > 1) {
    notices_.tell(step < 0 ? "This is the first recording" : "This is the last recording");
  }
}

/// The noise is dark, and the strongest cell bright.
void Inspector::fit_levels() {
  const auto& [whole, _, present] = document_.sheets();
  const std::vector<live::WaterfallRow>& rows = (present.rows.empty() ? whole : present).rows;
  if (rows.empty()) return;
  std::vector<std::uint16_t> some;
  std::uint16_t strongest = 0;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    const std::vector<std::uint16_t>& levels = *rows[row].levels;
    strongest = std::max(strongest, std::ranges::max(levels));
    for (std::size_t at = row % 16; at < levels.size(); at += 16) some.push_back(levels[at]);
  }
  const auto middle = some.begin() + std::ssize(some) / 2;
  std::ranges::nth_element(some, middle);
  const double peak = live::WaterfallRow::dbfs_of(strongest);
  const double floor = std::max(live::WaterfallRow::dbfs_of(*middle), peak - 120);
  levels_ = {std::round(floor), std::round(std::max(peak, floor + 30))};
}

bool Inspector::frame() {
  if (quit_ || step_ != 0 || !window_.begin_frame(0.1)) return false;
  for (const char letter : window_.events().typed) press(name_of_letter(letter));
  for (const int key : window_.events().keys) press(name_of_key(key));
  draw();
  if (std::exchange(wants_picture_, false)) {
    save_new(options_.folder, ".png", end_frame_as_png(window_), notices_);
  } else {
    window_.end_frame();
  }
  return true;
}

std::string Inspector::picture() {
  begin_last_frame(window_);
  draw();
  return end_frame_as_png(window_);
}

Axis Inspector::time_axis() const {
  return {view().time.low, view().time.high, plot_.top, plot_.bottom};
}

Axis Inspector::frequency_axis() const {
  return {view().band.low, view().band.high, plot_.left, plot_.right};
}

void Inspector::draw() {
  ++frames_;
  const Box all = whole_window();
  if (all.width() < 1 || all.height() < 1) return;
  begin_screen();
  const Pen pen(window_.scale());
  const auto points = [&](double count) { return std::round(count * pen.scale); };
  const double top = points(44), bottom = all.bottom - points(26);
  const double split = bottom - std::round(std::min(points(240), 0.4 * (bottom - top)));
  plot_ = {points(96), top + points(46), std::max(all.right - points(72), points(200)),
           std::max(split - points(10), top + points(80))};
  ImGui::PushClipRect({0, 0}, imgui_point({all.right, all.bottom}), false);
  const bool fresh = document_.update();
  document_.show(view(), pixels_in(plot_.height()), options_.settings);
  if (fresh) painted_.reset();
  // The levels follow the first picture as it grows, and then each view once it is finished.
  const Viewport& present = document_.sheets()[2].viewport;
  if (!options_.levels && (document_.sharp() ? fitted_ != present : fresh && !fitted_))
    fit_levels();
  if (document_.sharp()) fitted_ = present;
  spectrogram(pen);
  rulers(pen);
  boxes(pen);
  heading(pen, {0, 0, all.right, top});
  details(pen, {0, split, all.right, bottom});
  draw_status(pen, {0, bottom, all.right, all.bottom}, status(),
              document_.sharp() ? ink::band : ink::accent);
  follow_pointer(pen);
  draw_notices(pen, plot_, notices_);
  if (helping_) {
    HelpLines lines = {{"Wheel", "Zoom time; over an axis, that axis"},
                       {"Ctrl-wheel", "Zoom frequency"},
                       {"Shift-wheel", "Scroll"},
                       {"Drag", "Select a box, or move its edge"},
                       {"Right drag", "Pan"}};
    add_keys(lines, keys());
    draw_help(pen, {0, top, all.right, bottom}, lines);
  }
  ImGui::PopClipRect();
  ImGui::End();
}

void Inspector::heading(const Pen& pen, const Box& box) {
  const std::string name = std::filesystem::path(document_.info().name).filename();
  window_.set_title(name + " - Grism");
  pen.fill(box, ink::chrome);
  const double middle = std::midpoint(box.top, box.bottom), em = ImGui::GetFontSize();
  const double controls = std::max(box.right - 30 * em, 10 * em);
  double left = em;
  if (options_.places > 1) {
    ImGui::SetCursorScreenPos(imgui_point({em, middle - ImGui::GetFrameHeight() / 2}));
    if (ImGui::ArrowButton("previous", ImGuiDir_Left)) press("Left");
    ImGui::SameLine();
    if (ImGui::ArrowButton("next", ImGuiDir_Right)) press("Right");
    const std::string place = fmt::format("{} of {}", options_.place + 1, options_.places);
    left = pen.text({ImGui::GetItemRectMax().x + em, middle}, place, ink::faint, {}).right + em;
  }
  pen.clip({0, box.top, controls - em, box.bottom});
  pen.text({left, middle}, name, ink::text, {});
  pen.unclip();
  ImGui::SetCursorScreenPos(imgui_point({controls, middle - ImGui::GetFrameHeight() / 2}));
  auto low = static_cast<float>(levels_.low), high = static_cast<float>(levels_.high);
  ImGui::SetNextItemWidth(static_cast<float>(12 * em));
  if (ImGui::DragFloatRange2("##levels", &low, &high, 0.3F, -300, 300, "%.0f dBFS", nullptr,
                             ImGuiSliderFlags_AlwaysClamp)) {
    options_.levels = levels_ = {low, std::max(high, low + 2)};
  }
  ImGui::SameLine();
  ImGui::SetNextItemWidth(static_cast<float>(7 * em));
  if (ImGui::BeginCombo("##colours", options_.colours.c_str())) {
    for (const auto& [map, _] : ColourMap::all()) {
      if (ImGui::Selectable(map.c_str(), map == options_.colours)) options_.colours = map;
    }
    ImGui::EndCombo();
  }
  for (const auto& [label, key] : {std::pair("Picture", "I"), {"Keys", "?"}}) {
    ImGui::SameLine();
    if (ImGui::Button(label, imgui_point({4.5 * em, 0}))) press(key);
  }
}

std::vector<std::string> Inspector::status() const {
  const double rate = *document_.info().rate;
  const Document::Sheet& whole = document_.sheets()[0];
  const double read = whole.rows.empty() ? 0 : whole.rows.back().end_seconds;
  std::vector<std::string> items = {document_.sharp() ? "Ready" : "Computing",
                                    quantity(rate, "S/s", 7), duration(document_.whole().time.high),
                                    settings_text(settings()),
                                    "RBW " + quantity(spectrum::rbw_of(settings()) * rate, "Hz")};
  if (!whole.complete) {
    items.push_back(fmt::format("{:.0f}% read", 100 * read / document_.whole().time.high));
  }
  return items;
}

void Inspector::spectrogram(const Pen& pen) {
  const std::size_t width = pixels_in(plot_.width()), height = pixels_in(plot_.height());
  const std::tuple wanted(view(), levels_, options_.colours);
  if (fit(texture_, width, height) || painted_ != wanted) {
    painted_ = wanted;
    RowPainter painter({view().band, levels_, width, &ColourMap::all().at(options_.colours)});
    std::vector<Rgba> pixels(width * height);
    for (std::size_t line = 0; line < height; ++line) {
      painter.paint(nullptr, std::span(pixels).subspan(line * width, width));
    }
    for (const Document::Sheet& sheet : document_.sheets()) {
      const bool hidden = document_.sheets()[2].complete && &sheet != &document_.sheets()[2];
      if (!hidden) painter.overlay(sheet.rows, view().time, pixels);
    }
    texture_->upload(std::as_bytes(std::span(pixels)));
  }
  pen.image(plot_, texture_->id(), 0, 1);
  pen.frame(plot_, ink::edge);
}

void Inspector::rulers(const Pen& pen) const {
  using Unit = Ruler::Unit;
  const double gap = 5 * pen.scale;
  const Ruler across = Ruler::of(frequency_axis(), "Frequency", "Hz", Unit::prefixed,
                                 {40 * pen.scale, 8 * pen.scale});
  for (const Ruler::Tick& tick : across.ticks) {
    pen.upright(tick.pixel, plot_.top - gap, plot_.top, ink::faint);
    pen.text({tick.pixel, plot_.top - gap}, tick.label, ink::text, {0.5, 1});
  }
  const double titles = plot_.top - 6.5 * gap;
  pen.text({plot_.right, titles}, across.title, ink::faint, {1, 0.5});
  const Ruler down =
      Ruler::of(time_axis(), "Time", "s", Unit::fractions_prefixed, {36 * pen.scale});
  for (const Ruler::Tick& tick : down.ticks) {
    pen.level(tick.pixel, plot_.left - gap, plot_.left, ink::faint);
    pen.text({plot_.left - 1.5 * gap, std::max(tick.pixel, plot_.top + gap)}, tick.label, ink::text,
             {1, 0.5});
  }
  pen.text({plot_.left - 1.5 * gap, titles}, down.title, ink::faint, {1, 0.5});
  const Box bar{plot_.right + 2 * gap, plot_.top, plot_.right + 4 * gap, plot_.bottom};
  const Axis levels{levels_.low, levels_.high, bar.bottom, bar.top};
  draw_colour_bar(pen, bar, ColourMap::all().at(options_.colours),
                  Ruler::of(levels, "", "", Unit::plain, {26 * pen.scale}), "");
  pen.text({bar.right + gap, titles}, "dBFS", ink::faint, {});
}

void Inspector::follow_pointer(const Pen& pen) {
  const ImGuiIO& io = ImGui::GetIO();
  const Point place = pointer_place();
  const double across = (place.x - plot_.left) / plot_.width();
  const double down = (place.y - plot_.top) / plot_.height(), factor = std::exp2(-io.MouseWheel);
  const auto wheel = [&] { return ImGui::IsItemHovered() && io.MouseWheel != 0; };
  claim("times", {0, plot_.top, plot_.left, plot_.bottom});
  if (wheel()) zoom_time(factor, down);
  claim("frequencies", {plot_.left, plot_.top - 40 * pen.scale, plot_.right, plot_.top});
  if (wheel()) zoom_band(std::sqrt(factor), across);

  claim("plot", plot_);
  if (wheel() && io.KeyCtrl) zoom_band(std::sqrt(factor), across);
  if (wheel() && !io.KeyCtrl) {
    io.KeyShift ? zoom_time(1, 0.5, -io.MouseWheel / 8) : zoom_time(factor, down);
  }
  if (ImGui::IsItemActivated()) grip(place);
  if (grip_.time != nullptr) *grip_.time = time_axis().value(place.y);
  if (grip_.hertz != nullptr) *grip_.hertz = frequency_axis().value(place.x);
  if (ImGui::IsItemDeactivated()) release();
  readout_.clear();
  if (!ImGui::IsItemHovered()) return;
  if (ImGui::IsMouseDown(ImGuiMouseButton_Right) || ImGui::IsMouseDown(ImGuiMouseButton_Middle)) {
    zoom_time(1, 0.5, -io.MouseDelta.y / plot_.height());
    zoom_band(1, 0.5, -io.MouseDelta.x / plot_.width());
  }
  readout_ = read(place);
  draw_readout(pen, plot_, readout_);
}

std::string Inspector::read(Point place) const {
  const Axis time = time_axis(), frequency = frequency_axis();
  const Range band = {frequency.value(place.x - 0.5), frequency.value(place.x + 0.5)};
  const Range moment = {time.value(place.y - 0.5), time.value(place.y + 0.5)};
  std::optional<double> dbfs;
  for (const Document::Sheet& sheet : document_.sheets()) {
    const std::optional<live::WaterfallRow> row = peak_row(sheet.rows, moment);
    if (const auto level = row ? row->strongest(band.low, band.high) : std::nullopt) dbfs = level;
  }
  const double hertz = frequency.value(place.x);
  return fmt::format("{}   {}\nat {}", hertz_text(hertz, band.high - band.low),
                     dbfs ? level_text(*dbfs, hertz, document_.calibration(), 1) : "",
                     clock_text(time.value(place.y), moment.high - moment.low));
}

}  // namespace grism::display
