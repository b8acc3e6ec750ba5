#include "display/window/analyser/viewer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "display/sweep_status.hpp"
#include "display/units.hpp"
#include "display/window/analyser/panel.hpp"

namespace grism::display {
namespace {

using Clock = std::chrono::steady_clock;
using Kind = spectrum::Trigger::Kind;

}  // namespace

void Viewer::greet(AppWindow& window, const std::string& message) {
  set_style(window.scale());
  if (!window.begin_frame()) return;
  const Box box = whole_window();
  begin_screen();
  Pen(window.scale()).text({box.right / 2, box.bottom / 2}, message, ink::faint, {0.5, 0.5});
  ImGui::End();
  window.end_frame();
}

Viewer::Viewer(AppWindow& window, Instrument& instrument)
    : window_(window),
      instrument_(instrument),
      panes_{Pane(instrument), Pane(instrument)},
      pointers_{Pointer(instrument), Pointer(instrument)},
      event_table_(instrument) {
  set_style(window.scale());
}

bool Viewer::frame() {
  if (quit_ || !window_.begin_frame(wait_)) return false;
  const Clock::time_point start = Clock::now();
  const bool fresh = instrument_.update();
  obey_keys();
  draw();
  if (std::exchange(wants_picture_, false)) {
    instrument_.save(".png", end_frame_as_png(window_));
  } else {
    window_.end_frame();
  }
  // Where the processor draws, it must keep most of its time for the samples.
  const double cost = std::chrono::duration<double>(Clock::now() - start).count();
  if (instrument_.news().behind) {
    wait_ = std::clamp(4 * cost, 0.05, 0.25);
  } else {
    wait_ = fresh || !instrument_.paused() ? std::clamp(cost, 0.015, 0.1) : 0.1;
  }
  return true;
}

std::string Viewer::picture() {
  begin_last_frame(window_);
  draw();
  return end_frame_as_png(window_);
}

void Viewer::click(double x) {
  for (std::size_t i = 0; i < views_.size(); ++i) {
    const Box& box = views_[i].layout.spectrum;
    if (x >= box.left && x < box.right) pointers_[i].click(views_[i], {x, box.top});
  }
}

void Viewer::draw() {
  ++frames_;
  const double scale = window_.scale();
  const Box all = whole_window();
  if (all.width() < 1 || all.height() < 1) return;
  Preferences& preferences = instrument_.preferences;
  if (!embedded_ && size_ && (size_->x != all.right || size_->y != all.bottom)) {
    preferences.width = std::clamp<std::size_t>(std::lround(all.right / scale), 640, 8192);
    preferences.height = std::clamp<std::size_t>(std::lround(all.bottom / scale), 400, 8192);
  }
  size_ = {all.right, all.bottom};
  const double top = std::round(44 * scale), bottom = all.bottom - std::round(26 * scale);
  const bool panel = preferences.show_panel && all.right >= 800 * scale;
  const double right = all.right - (panel ? std::round(280 * scale) : 0);

  begin_screen();
  const Pen pen(scale);
  ImGui::PushClipRect({0, 0}, imgui_point({all.right, all.bottom}), false);
  pen.fill({right, top, all.right, bottom}, ink::chrome);
  heading(pen, {0, 0, all.right, top});
  draw_status(pen, {0, bottom, all.right, all.bottom}, status(),
              instrument_.status().gaps > 0 ? ink::alarm : ink::band);
  const double listed = std::round(std::min(170 * scale, 0.3 * (bottom - top)));
  const Box room{0, top, right, bottom - (instrument_.show_events ? listed : 0)};
  lay_out(room);
  plots(pen);
  messages(pen);
  if (helping_) help(pen, room);
  ImGui::PopClipRect();
  if (instrument_.show_events) event_table_.draw({0, room.bottom, right, bottom});
  if (panel) {
    ImGui::SetCursorScreenPos(imgui_point({right, top}));
    ImGui::BeginChild("panel", imgui_point({all.right - right, std::max(bottom - top, 1.0)}), false,
                      ImGuiWindowFlags_AlwaysUseWindowPadding | ImGuiWindowFlags_NoNav);
    draw_panel(instrument_);
    ImGui::EndChild();
  }
  ImGui::End();
}

void Viewer::lay_out(const Box& room) {
  const double scale = window_.scale();
  const auto points = [scale](double count) { return std::round(count * scale); };
  const Preferences& preferences = instrument_.preferences;
  const double left = points(66), right = std::max(room.right - points(82), left + points(100));
  const double top = room.top + points(28), between = points(30);
  const double bottom = std::max(room.bottom - points(10), top + between + points(60));
  const double split = top + std::round((bottom - top - between) * preferences.spectrum_share);
  const auto add = [&](double from, double to, Range part) {
    const Layout layout{scale,
                        {},
                        {from, top, to, split},
                        {from, split + between, to, bottom},
                        {right + points(10), top, right + points(20), split},
                        {right + points(10), split + between, right + points(20), bottom}};
    views_.emplace_back(layout, View::Ranges{.frequency = instrument_.hertz_of(part),
                                             .level = preferences.levels,
                                             .waterfall_level = preferences.waterfall_levels,
                                             .hit_rate_exponent = hit_rate_exponents,
                                             .logarithmic = instrument_.logarithmic()});
  };
  views_.clear();
  if (!instrument_.zoom_pane) return add(left, right, instrument_.span);
  const double middle = std::round(std::lerp(left, right, 0.65));
  add(left, middle - points(10), instrument_.span);
  add(middle + points(10), right, instrument_.zoom_span);
}

void Viewer::plots(const Pen& pen) {
  const View& main = views_[0];
  for (std::size_t i = 0; i < views_.size(); ++i) {
    panes_[i].draw(pen, views_[i]);
    const Box& box = views_[i].layout.spectrum;
    const Axis& axis = views_[i].frequency;
    pen.text({box.right, box.top - 14 * pen.scale},
             fmt::format("{}, span {}", views_[i].frequency_ruler.title,
                         quantity(axis.high - axis.low, "Hz")),
             ink::faint, {1, 0.5});
  }
  panes_[0].draw_left_axes(pen, main);
  panes_[0].draw_colour_bars(pen, main);
  if (views_.size() > 1) {
    const Box& box = main.layout.spectrum;
    const Box shown{main.frequency.pixel(views_[1].frequency.low), box.top,
                    main.frequency.pixel(views_[1].frequency.high), box.bottom};
    pen.clip(box);
    pen.fill(shown, ink::accent, 0.08);
    pen.frame(shown, ink::accent, 0.6);
    pen.unclip();
  }
  panes_[0].draw_readings(pen, main);
  pointers_[0].follow_axes(main);
  pointers_[0].follow(pen, main, instrument_.span);
  if (views_.size() > 1) pointers_[1].follow(pen, views_[1], instrument_.zoom_span);
}

void Viewer::heading(const Pen& pen, const Box& box) {
  const io::StreamInfo& info = instrument_.feed.info();
  const double middle = std::midpoint(box.top, box.bottom), gap = 14 * pen.scale;
  const std::string centre = quantity(instrument_.centre(), "Hz", 12);
  window_.set_title(fmt::format("{} - {} - Grism", centre, info.name));
  pen.fill(box, ink::chrome);
  ImGui::PushFont(window_.large_font());
  double x =
      pen.text({gap, middle}, entry_ ? *entry_ + "_" : centre, entry_ ? ink::accent : ink::text, {})
          .right;
  ImGui::PopFont();

  const double em = ImGui::GetFontSize();
  const double controls = std::max(box.right - (info.samples ? 44 : 21) * em, x + gap);
  pen.clip({x, box.top, controls - gap / 2, box.bottom});
  pen.text(
      {x + gap, middle},
      entry_ ? "Enter tunes, Esc cancels" : std::filesystem::path(info.name).filename().string(),
      ink::faint, {});
  pen.unclip();
  ImGui::SetCursorScreenPos(imgui_point({controls, middle - ImGui::GetFrameHeight() / 2}));
  const auto button = [&](const std::string& label, double ems, const char* key) {
    if (ImGui::Button((label + "###" + key).c_str(), imgui_point({ems * em, 0}))) press(key);
    ImGui::SameLine();
  };
  const bool paused = instrument_.paused();
  button(info.samples ? (paused ? "Play" : "Pause") : (paused ? "Run" : "Freeze"), 4, "Space");
  if (info.samples) transport();
  const std::optional<double> recorded = instrument_.news().recorded_seconds;
  if (recorded) ImGui::PushStyleColor(ImGuiCol_Button, imgui_colour(0xB3302A));
  button(recorded ? "Stop " + clock_text(*recorded, 1) : "Record", 6, "R");
  if (recorded) ImGui::PopStyleColor();
  button("Picture", 4.5, "I");
  button("Keys", 4.2, "?");
}

void Viewer::transport() {
  const io::StreamInfo& info = instrument_.feed.info();
  const double rate = instrument_.traces().rate, start = 0;
  const double length = static_cast<double>(info.samples.value_or(0)) / rate;
  double seconds = static_cast<double>(instrument_.status().position) / rate;
  const std::string text =
      clock_text(seconds, length / 200) + " of " + clock_text(length, length / 200);
  const float em = ImGui::GetFontSize();
  ImGui::SetNextItemWidth(std::max(ImGui::GetContentRegionAvail().x - 21 * em, 3 * em));
  if (ImGui::SliderScalar("##position", ImGuiDataType_Double, &seconds, &start, &length,
                          text.c_str(),
                          ImGuiSliderFlags_NoInput | ImGuiSliderFlags_NoRoundToFormat)) {
    instrument_.seek(seconds);
  }
  ImGui::SameLine();
  if (bool loop = instrument_.status().loop; ImGui::Checkbox("Loop", &loop)) press("L");
  ImGui::SameLine(0, em);
}

std::vector<std::string> Viewer::status() const {
  const live::Feed::Status& status = instrument_.status();
  if (status.sweeping) return sweep_status(status, instrument_.device_name);
  std::vector<std::string> items = {
      status.gaps == 0 ? "No samples dropped" : live::losses_text(status),
      quantity(instrument_.traces().rate, "S/s", 7),
      "RBW " + quantity(instrument_.resolution_bandwidth(), "Hz"),
      fmt::format("{:.0f} spectra/s", instrument_.spectra_a_second()),
      "Full level from " + duration(instrument_.shortest_burst_seconds())};
  if (const std::uint64_t invalid = instrument_.news().counts.quality.invalid_spectra;
      invalid > 0) {
    items.push_back(fmt::format("{} spectra with NaN left out", invalid));
  }
  items.push_back(instrument_.device_name);
  return items;
}

std::vector<Viewer::Lamp> Viewer::lamps() const {
  const live::Session::News& news = instrument_.news();
  const live::Monitor::Counts& counts = news.counts;
  std::vector<Lamp> lamps;
  if (!instrument_.status().trouble.empty()) {
    lamps.push_back({"No connection, trying again", ink::alarm});
  }
  if (news.overloaded) lamps.push_back({"Overload", ink::alarm});
  if (instrument_.paused()) {
    const char* held = instrument_.feed.info().samples ? "Paused" : "Frozen";
    lamps.push_back({instrument_.status().ended ? "End of input" : held, ink::accent});
  }
  if (news.changing) lamps.push_back({"Preparing kernels", ink::accent});
  if (instrument_.trigger.kind == Kind::none) return lamps;
  if (instrument_.trigger.kind == Kind::learned && !news.learned_mask) {
    lamps.push_back({"Learning the mask", ink::trigger});
  } else if (counts.bins_tested == 0) {
    lamps.push_back({"Not armed: no limit in this band", ink::alarm});
  } else {
    lamps.push_back({fmt::format("Armed, {} event{}", counts.events, counts.events == 1 ? "" : "s"),
                     ink::trigger});
  }
  if (counts.bins_aside > 0) {
    lamps.push_back({fmt::format("{} bins set aside", counts.bins_aside), ink::alarm});
  }
  return lamps;
}

/// Lamps go above the spectrum, and passing notices over the foot of the waterfall.
void Viewer::messages(const Pen& pen) const {
  const Layout& layout = views_[0].layout;
  const double gap = 14 * pen.scale;
  double x = layout.spectrum.left;
  for (const auto& [text, colour] : lamps()) {
    x = pen.text({x, layout.spectrum.top - gap}, text, colour, {}).right + 1.5 * gap;
  }
  const Box& box = layout.waterfall;
  if (instrument_.rows_behind() > 0 && !instrument_.frozen()) {
    pen.plate({box.right - gap / 2, box.top + gap / 2},
              fmt::format("{} rows back; End returns", instrument_.rows_behind()), ink::accent,
              {1, 0}, box);
  }
  draw_notices(pen, box, instrument_.notices);
}

}  // namespace grism::display
