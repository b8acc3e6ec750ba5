#include "display/picture.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "display/units.hpp"
#include "display/wording.hpp"
#include "io/times.hpp"
#include "transfer/threads.hpp"

namespace grism::display {
namespace {

using io::Survey;

constexpr Colour paper = 0xFFFFFF, ink = 0x1B1F2A, faint_ink = 0x555C6B;

View::Ranges fit_ranges(const io::Analysis& analysis, const PictureStyle& style,
                        std::span<const float> cells) {
  const Survey& survey = analysis.survey;
  const LevelScale level(analysis, style.per_hertz);
  std::vector<float> means;
  means.reserve(survey.bins.size());
  double highest = 0;
  for (const Survey::Bin& bin : survey.bins) {
    means.push_back(static_cast<float>(bin.mean));
    highest = std::max(highest, bin.max);
  }
  if (highest == 0) highest = 1;
  const double top = 10 * std::ceil((level(highest) + 5) / 10);
  // Under the quietest part of the band there is room for most of the noise's spread.
  const double floor = level(std::min(quantile(means, 0.05), quantile(cells, 0.1)));
  const double bottom = std::clamp(10 * std::floor((floor - 20) / 10), top - 160, top - 50);
  const double bright = 5 * std::ceil(level(highest) / 5);
  const double dark =
      std::clamp(5 * std::floor(level(quantile(cells, 0.05)) / 5), bright - 140, bright - 20);

  const double rate = analysis.info.rate.value_or(1);
  const double hits = survey.quality.spectra * static_cast<double>(survey.bins_per_column());
  return {.frequency = {analysis.frequency(survey.first_bin() - 0.5),
                        analysis.frequency(survey.end_bin() - 0.5)},
          .level = style.levels.value_or(Range{bottom, top}),
          .time = {survey.extent.first_sample / rate, survey.extent.end_sample / rate},
          .waterfall_level = style.levels.value_or(Range{dark, bright}),
          .hit_rate_exponent = {-std::clamp(std::round(std::log10(hits)), 1.0, 6.0), 0},
          .has_rate = analysis.info.rate.has_value(),
          .from_centre =
              survey.settings.format.complex && !(analysis.info.centre && analysis.info.rate),
          .per_hertz = style.per_hertz,
          .mean_waterfall = survey.settings.waterfall == AnalyserSettings::Row::mean,
          .in_milliwatts = analysis.in_milliwatts};
}

/// Where the value lies along a colour bar, from 0 to 1.
double share(const Axis& axis, double value) {
  return (value - axis.low) / (axis.high - axis.low);
}

class Painter {
 public:
  Painter(const io::Analysis& analysis, bool per_hertz, Picture& picture)
      : analysis_(analysis),
        survey_(analysis.survey),
        level_(analysis, per_hertz),
        view_(picture.view),
        layout_(view_.layout),
        canvas_(picture.canvas),
        scale_(layout_.scale),
        hairline_(std::max(1.0, std::floor(scale_))) {}

  void paint(const std::string& facts, const Survey::Grid& powers) {
    heading(facts);
    density();
    canvas_.clip(layout_.spectrum);
    graticule();
    trace(&Survey::Bin::min, Picture::min_colour, 0.8, 0.55);
    trace(&Survey::Bin::max, Picture::max_colour, 1.1, 1);
    trace(&Survey::Bin::mean, Picture::mean_colour, 1.3, 1);
    canvas_.unclip();
    legend();
    const auto lines = static_cast<std::size_t>(layout_.waterfall.height());
    lines == powers.rows ? waterfall(powers) : waterfall(survey_.waterfall(lines));
    annotations();
    colour_bar(layout_.density_bar, ColourMap::density(), view_.hit_rate_ruler);
    colour_bar(layout_.waterfall_bar, ColourMap::waterfall(), view_.waterfall_level_ruler);
    side_ruler(layout_.spectrum, view_.level_ruler, -1);
    side_ruler(layout_.waterfall, view_.time_ruler, -1);
    frequency_ruler();
  }

 private:
  Canvas::Text font(double points, Colour colour = ink, double anchor = 0) const {
    return {points * scale_, colour, anchor};
  }

  /// A hairline that covers whole pixels.
  double snapped(double pixel) const { return std::round(pixel - hairline_ / 2); }

  double x_of(double bin) const { return view_.frequency.pixel(analysis_.frequency(bin)); }

  void heading(const std::string& given_facts) {
    const io::StreamInfo& info = analysis_.info;
    const Box& box = layout_.heading;
    const double room = layout_.density_bar.right + 60 * scale_ - box.left;
    Canvas::Text title = font(19);
    title.bold = true;
    const std::optional<io::Time> first = info.time_at(survey_.extent.first_sample);
    const std::string start = first ? io::time_text(*first) : "";
    const double date =
        canvas_.text({box.right, 24 * scale_}, canvas_.shortened(start, font(13), room / 3),
                     font(13, faint_ink, 1));
    std::string name = info.name.substr(info.name.rfind('/') + 1);
    if (info.channels > 1) name += fmt::format(", channel {}", survey_.settings.channel);
    canvas_.text({box.left, 24 * scale_},
                 canvas_.shortened(name, title, box.width() - date - 20 * scale_), title);

    std::string facts;
    const auto add = [&](const std::string& fact) {
      facts += (facts.empty() ? "" : "  ·  ") + fact;
    };
    if (info.centre && !analysis_.retuned()) add("Centre " + quantity(*info.centre, "Hz", 10));
    if (info.rate) add(quantity(*info.rate, "S/s", 7));
    add(info.rate ? duration(analysis_.samples() / *info.rate)
                  : fmt::format("{} samples", analysis_.samples()));
    add("RBW " + bandwidth_text(analysis_));
    add(settings_text(survey_.settings));
    add(fmt::format("{} spectra", survey_.quality.spectra));
    if (survey_.quality.invalid_spectra != 0)
      add(fmt::format("{} invalid", survey_.quality.invalid_spectra));
    if (survey_.quality.overloaded())
      add(fmt::format("{:.3g}% clipped", 100 * survey_.quality.clipped_share()));
    if (analysis_.lost_samples != 0) add(fmt::format("{} samples lost", analysis_.lost_samples));
    if (!given_facts.empty()) facts = given_facts;
    const double fit = std::min(1.0, room / canvas_.text_width(facts, font(13)));
    canvas_.text({box.left, 49 * scale_}, facts, font(13 * fit, faint_ink));
  }

  /// Above the plot, where it hides no signal.
  void legend() {
    const double y = layout_.spectrum.top - 14 * scale_;
    double x = layout_.spectrum.left;
    for (const auto& [name, colour] :
         {std::pair("Max", Picture::max_colour), std::pair("Mean", Picture::mean_colour),
          std::pair("Min", Picture::min_colour)}) {
      canvas_.fill({x, y - 6 * scale_, x + 26 * scale_, y + 6 * scale_}, Picture::plot_colour);
      canvas_.fill({x + 3 * scale_, y - scale_, x + 23 * scale_, y + scale_}, colour);
      x += 50 * scale_ + canvas_.text({x + 32 * scale_, y}, name, font(13));
    }
    canvas_.text({layout_.spectrum.right, y}, "▼ Peak of mean: " + peak_text(analysis_, level_),
                 font(13, ink, 1));
    const Survey::Bin& peak = survey_.peak();
    canvas_.clip(layout_.spectrum);
    canvas_.text({x_of(peak.index), view_.level.pixel(level_(peak.mean)) - 8 * scale_}, "▼",
                 font(12, Picture::mean_colour, 0.5));
    canvas_.unclip();
  }

  template <class ColourOf>
  void grid(const Box& box, const Survey::Grid& grid, Placement down, ColourOf colour_of) {
    const double left = x_of(grid.first_edge);
    const Placement across{left - box.left, grid.bins_per_column * box.width() /
                                                (survey_.end_bin() - survey_.first_bin())};
    const std::vector<float> values =
        resample(grid.cells, grid.columns, across, down, static_cast<std::size_t>(box.width()),
                 static_cast<std::size_t>(box.height()));
    std::vector<Colour> pixels(values.size());
    const auto width = static_cast<std::size_t>(box.width());
    transfer::in_parallel(static_cast<std::size_t>(box.height()), [&](std::size_t y) {
      std::ranges::transform(std::span(values).subspan(y * width, width), &pixels[y * width],
                             colour_of);
    });
    canvas_.image(box, pixels);
    canvas_.frame(box, ink, hairline_);
  }

  void density() {
    const AnalyserSettings& settings = survey_.settings;
    const double bottom = view_.level.pixel(settings.density_bottom_dbfs + level_.offset);
    const double top = view_.level.pixel(settings.density_top_dbfs + level_.offset);
    Survey::Grid hits = survey_.density();
    // The outer levels also count all that lies beyond them, which belongs at no one height.
    std::fill_n(hits.cells.begin(), hits.columns, 0);
    std::fill_n(hits.cells.rbegin(), hits.columns, 0);
    const Placement down{bottom - layout_.spectrum.top, (top - bottom) / hits.rows};
    const ColourMap& colours = ColourMap::density();
    grid(layout_.spectrum, hits, down, [&](float rate) {
      return rate > 0 ? colours(share(view_.hit_rate_exponent, std::log10(rate)))
                      : Picture::plot_colour;
    });
  }

  void waterfall(const Survey::Grid& powers) {
    const ColourMap& colours = ColourMap::waterfall();
    grid(layout_.waterfall, powers, {0, layout_.waterfall.height() / powers.rows},
         [&](float power) {
           return power < 0 ? Picture::no_data_colour
                            : colours(share(view_.waterfall_level, level_(power)));
         });
  }

  void graticule() {
    const Box& box = layout_.spectrum;
    for (const Ruler::Tick& tick : view_.frequency_ruler.ticks) {
      const double x = snapped(tick.pixel);
      canvas_.fill({x, box.top, x + hairline_, box.bottom}, paper, 0.13);
    }
    for (const Ruler::Tick& tick : view_.level_ruler.ticks) {
      const double y = snapped(tick.pixel);
      canvas_.fill({box.left, y, box.right, y + hairline_}, paper, 0.13);
    }
  }

  /// The line breaks where no tuning covered the band.
  void trace(double Survey::Bin::*power, Colour colour, double width, double opacity) {
    const std::vector<Survey::Bin>& bins = survey_.bins;
    std::vector<Point> points;
    points.reserve(bins.size());
    for (std::size_t i = 0; i < bins.size(); ++i) {
      points.push_back({x_of(bins[i].index), bins[i].*power});
      if (i + 1 < bins.size() && bins[i + 1].index == bins[i].index + 1) continue;
      std::vector<Point> kept = outline(points);
      // Cairo's coordinates are of 24 bits.
      for (Point& point : kept) point.y = std::clamp(view_.level.pixel(level_(point.y)), -1e5, 1e5);
      canvas_.line(kept, colour, width * scale_, opacity);
      points.clear();
    }
  }

  std::optional<Box> box_of(const io::Annotation& annotation) const {
    const Box& plot = layout_.waterfall;
    const double rate = analysis_.info.rate.value_or(1);
    const auto first = static_cast<double>(annotation.first_sample);
    Box box{plot.left, view_.time.pixel(first / rate), plot.right,
            view_.time.pixel((first + annotation.samples) / rate)};
    if (annotation.band && analysis_.info.rate) {
      box.left = view_.frequency.pixel(annotation.band->low);
      box.right = view_.frequency.pixel(annotation.band->high);
    }
    if (box.right < plot.left || box.left > plot.right || box.bottom < plot.top ||
        box.top >= plot.bottom) {
      return std::nullopt;
    }
    return Box{std::floor(std::max(box.left, plot.left + hairline_)),
               std::floor(std::max(box.top, plot.top + hairline_)),
               std::ceil(std::min(box.right, plot.right - hairline_)),
               std::ceil(std::min(box.bottom, plot.bottom - hairline_))};
  }

  /// A label that would cover another is left out.
  void annotations() {
    const Box& plot = layout_.waterfall;
    const Canvas::Text style = font(11.5, Picture::annotation_colour);
    const double height = 16 * scale_, padding = 4 * scale_;
    std::vector<std::pair<Box, std::string>> labels;
    canvas_.clip(plot);
    for (const io::Annotation& annotation : analysis_.info.annotations) {
      const std::optional<Box> box = box_of(annotation);
      if (!box) continue;
      canvas_.frame(*box, Picture::annotation_colour, hairline_);
      if (annotation.label.empty() || labels.size() == 40) continue;
      const std::string words = canvas_.shortened(annotation.label, style, plot.width() / 4);
      const double width = canvas_.text_width(words, style) + 2 * padding;
      const double left = std::min(box->left - hairline_, plot.right - width);
      const bool inside = box->height() > 3 * height || box->top - height < plot.top;
      const double top = inside ? box->top : box->top - height - hairline_;
      const Box label{left, top, left + width, top + height};
      const bool covers = std::ranges::any_of(labels, [&](const auto& other) {
        return label.left < other.first.right && other.first.left < label.right &&
               label.top < other.first.bottom && other.first.top < label.bottom;
      });
      if (!covers) labels.emplace_back(label, words);
    }
    for (const auto& [label, words] : labels) {
      canvas_.fill(label, Picture::plot_colour, 0.75);
      canvas_.text({label.left + padding, label.top + height / 2}, words, style);
    }
    canvas_.unclip();
  }

  void colour_bar(const Box& box, const ColourMap& map, const Ruler& ruler) {
    for (int row = 0; row < box.height(); ++row) {
      canvas_.fill({box.left, box.bottom - row - 1, box.right, box.bottom - row},
                   map((row + 0.5) / box.height()));
    }
    canvas_.frame(box, ink, hairline_);
    side_ruler(box, ruler, 1);
  }

  /// `side` is -1 for the left of the box and 1 for its right.
  void side_ruler(const Box& box, const Ruler& ruler, int side) {
    const auto out = [&](double points) {
      return (side < 0 ? box.left : box.right) + side * points * scale_;
    };
    for (const Ruler::Tick& tick : ruler.ticks) {
      const double y = snapped(tick.pixel);
      canvas_.fill({out(0), y, out(5), y + hairline_}, ink);
      canvas_.text({out(8), tick.pixel}, tick.label, font(12.5, ink, side < 0 ? 1 : 0));
    }
    Canvas::Text title = font(13.5, ink, 0.5);
    title.upwards = true;
    canvas_.text({out(side < 0 ? 68 : 64), (box.top + box.bottom) / 2}, ruler.title, title);
  }

  void frequency_ruler() {
    const Box& box = layout_.waterfall;
    for (const Ruler::Tick& tick : view_.frequency_ruler.ticks) {
      const double x = snapped(tick.pixel);
      for (const double y : {layout_.spectrum.bottom, box.bottom}) {
        canvas_.fill({x, y, x + hairline_, y + 5 * scale_}, ink);
      }
      canvas_.text({tick.pixel, box.bottom + 16 * scale_}, tick.label, font(12.5, ink, 0.5));
    }
    canvas_.text({(box.left + box.right) / 2, box.bottom + 38 * scale_},
                 view_.frequency_ruler.title, font(13.5, ink, 0.5));
  }

  const io::Analysis& analysis_;
  const Survey& survey_;
  LevelScale level_;
  const View& view_;
  const Layout& layout_;
  Canvas& canvas_;
  double scale_, hairline_;
};

}  // namespace

Layout PictureStyle::layout() const {
  return Layout::of(width, height, std::max(0.7, std::min(width / 1280.0, height / 800.0)));
}

std::size_t PictureStyle::rows() const {
  return static_cast<std::size_t>(layout().waterfall.height());
}

Picture::Picture(const io::Analysis& analysis, const PictureStyle& style)
    : Picture(analysis, style, analysis.survey.waterfall(style.rows())) {}

Picture::Picture(const io::Analysis& analysis, const PictureStyle& style,
                 const Survey::Grid& waterfall)
    : view(style.arrange ? style.arrange(fit_ranges(analysis, style, waterfall.cells))
                         : View(style.layout(), fit_ranges(analysis, style, waterfall.cells))),
      canvas(style.width, style.height, paper) {
  Painter(analysis, style.per_hertz, *this).paint(style.facts, waterfall);
}

}  // namespace grism::display
