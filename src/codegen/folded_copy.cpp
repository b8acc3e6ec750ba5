// The copies of a line that is folded into a CPU's lanes, which make it a four-step transform in
// one kernel. On the way in, butterflies join elements that lie `rows` apart, and a transpose
// gives each of their results a lane. The other sweeps transform the columns, which leaves element
// `row * lanes + lane` in its place for the way out.
#include "codegen/copy.hpp"
#include "codegen/sweep.hpp"
#include "plan/tables.hpp"
#include "support/arithmetic.hpp"
#include "support/roots.hpp"

namespace grism::codegen {
namespace {

class FoldedCopy : Copy {
 public:
  using Copy::Copy;

  void write() {
    w_.line("{{\nconst int w = 0;");
    declare_line(w_, true);
    side_.declare_coordinates();
    if (const auto& memory = view_.layers.front().memory; memory && is_packed())
      declare_numbers(*memory);
    w_.line("#pragma clang loop vectorize(disable) unroll(disable)");
    sweep_.loads ? load_squares() : store_rows();
    w_.close();
  }

 private:
  void open_lanes(std::string_view name) {
    w_.line("#pragma unroll\nfor (int {0} = 0; {0} < {1}; ++{0}) {{", name, lanes_);
  }
  Index element(std::string text) const { return {std::move(text), 0, w_.job().length - 1}; }

  /// Whether the line is plain memory of neighbouring x, y pairs, which move as whole vectors.
  /// Layers take one element at a time, and the compiler joins only some of those.
  bool is_packed() const {
    const std::optional<plan::Storage>& memory = view_.layers.front().memory;
    return view_.layers.size() == 1 && memory && !view_.reducer && !memory->planar &&
           !memory->half && w_.pass.is_contiguous(*memory, sweep_.frequency_side);
  }

  void declare_numbers(const plan::Storage& memory) {
    side_.declare_coordinates("x");
    w_.line("{0} numbers = ({0})({1} + {2});",
            sweep_.loads ? "global const real_t*" : "global real_t*", memory.buffers().front().name,
            memory.offset());
  }

  void store_rows() {
    w_.line("for (int t = 0; t < {}; ++t) {{", rows_);
    w_.line("const point_t point = grism_get(tile, {});", place());
    w_.line("lane_t staged[2] = {{point.x, point.y}};\ngrism_zip(staged);");
    if (is_packed()) {
      w_.line("vstore{0}(staged[0], 2 * t, numbers);\nvstore{0}(staged[1], 2 * t + 1, numbers);",
              lanes_);
    } else {
      open_lanes("lane");
      side_.put("((real2_t*)staged)[lane]", element(fmt::format("t * {} + lane", lanes_)));
      w_.close();
    }
    w_.close();
  }

  /// Puts the elements from `start` on of part `i` into `staged`.
  void load_neighbours(bool ragged) {
    w_.line("lane_t staged[2] = {{0}};");
    if (is_packed()) {
      w_.line("if (start + {} <= {}) {{", lanes_, rows_);
      w_.line("global const real_t* from = numbers + 2 * (i * {} + start);", rows_);
      w_.line("staged[0] = vload{0}(0, from);\nstaged[1] = vload{0}(1, from);", lanes_);
      if (!ragged) return w_.close();
      w_.line("}} else {{");
    }
    open_lanes("lane");
    if (ragged) w_.line("if (start + lane >= {}) break;", rows_);
    w_.line("((real2_t*)staged)[lane] = {};",
            side_.fetch(element(fmt::format("i * {} + start + lane", rows_))));
    w_.close(is_packed() ? 2 : 1);
  }

  void load_squares() {
    const bool inverse = w_.job().flow == plan::Flow::inverse, ragged = rows_ % lanes_ != 0;
    w_.line("for (int start = 0; start < {}; start += {}) {{", rows_, lanes_);
    w_.line("point_t v[{}];", lanes_);
    open_lanes("i");
    load_neighbours(ragged);
    w_.line("grism_unzip(staged);\nv[i] = grism_point(staged[0], staged[1]);");
    w_.close();
    w_.call({lanes_, inverse});

    w_.line("lane_t x[{0}], y[{0}];", lanes_);
    open_lanes("i");
    w_.line("x[i] = v[i].x;\ny[i] = v[i].y;");
    w_.close();
    w_.line("grism_transpose(x);\ngrism_transpose(y);");

    // A twiddle is the product of two, so that their tables stay in the cache.
    w_.line("const point_t coarse = grism_row({}, start / {});",
            roots(ceil_div(rows_, lanes_), lanes_), lanes_);
    open_lanes("i");
    w_.line("const int t = start + i;");
    if (ragged) w_.line("if (t >= {}) break;", rows_);
    w_.line("const point_t root = grism_times_lanes(grism_row({}, i), coarse.x, coarse.y);",
            roots(lanes_, 1));
    w_.line("grism_set(tile, {}, grism_times_lanes(grism_point(x[i], y[i]), root.x, {}root.y));",
            place(), inverse ? "-" : "");
    w_.close(2);
  }

  /// Names a table of the twiddles of `count` rows that are `step` apart.
  std::string roots(std::size_t count, std::size_t step) {
    const std::size_t n = w_.job().length, lanes = lanes_;
    return w_.use(plan::table(fmt::format("row_roots_{}_{}_{}", n, lanes, step), [=] {
      // A row's x come first and then its y, two to an entry.
      plan::Values values(count * lanes);
      for (std::size_t i = 0; i < count; ++i) {
        for (std::size_t lane = 0; lane < lanes; lane += 2) {
          const auto even = root(i * step * lane, n), odd = root(i * step * (lane + 1), n);
          values[i * lanes + lane / 2] = {even.real(), odd.real()};
          values[i * lanes + (lanes + lane) / 2] = {even.imag(), odd.imag()};
        }
      }
      return values;
    }));
  }

  const plan::View& view_ = sweep_.loads ? w_.pass.in : w_.pass.out;
  const std::size_t lanes_ = w_.scheme().fold, rows_ = sweep_.tasks;
};

}  // namespace

void write_folded_copy(Writer& writer, std::size_t sweep) {
  FoldedCopy(writer, sweep).write();
}

}  // namespace grism::codegen
