#include "cuda/translate.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "support/tokens.hpp"

namespace grism::cuda {
namespace {

using Words = std::set<std::string_view>;

constexpr std::string_view prelude =
#include "cuda/prelude.cuh.inc"
    ;

const Words number_types = {"char", "uchar", "short", "ushort", "int",
                            "uint", "long",  "ulong", "float",  "double"};

/// CUDA's pointers reach every kind of memory.
const Words address_spaces = {"global", "local", "private", "__global", "__local", "__private"};

/// Free names in C.
const Words cpp_keywords = {"and",    "catch",     "class",     "delete",   "explicit", "export",
                            "friend", "mutable",   "namespace", "new",      "not",      "operator",
                            "or",     "protected", "public",    "template", "this",     "throw",
                            "try",    "typename",  "using",     "virtual",  "xor"};

/// A vector's parts that are not members in the prelude.
const std::map<std::string_view, std::string_view> parts = {
    {"s0", "x"},    {"s1", "y"},      {"s2", "z"},       {"s3", "w"},    {"xy", "xy()"},
    {"yx", "yx()"}, {"xx", "xx()"},   {"yy", "yy()"},    {"zw", "zw()"}, {"lo", "lo()"},
    {"hi", "hi()"}, {"odd", "odd()"}, {"even", "even()"}};

/// `name` without a vector's length, if it is a type of numbers; otherwise empty.
std::string_view element_type(std::string_view name) {
  name = name.substr(0, name.find_first_of("123456789"));
  return number_types.contains(name) ? name : "";
}

class Translation {
 public:
  explicit Translation(std::string_view source) {
    std::string space;
    for (const Token& token : tokens_of(source)) {
      if (token.kind == Token::Kind::space) {
        space += token.text;
      } else {
        pieces_.push_back({token, std::exchange(space, {}), std::string(token.text)});
      }
    }
    survey();
    for (std::size_t i = 0; i < pieces_.size(); ++i) {
      if (is_name(i)) rewrite_name(i);
    }
    for (std::size_t i = 0; i < pieces_.size(); ++i) {
      if (at(i) == "(") rewrite_vector_literal(i);
    }
  }

  std::string text() const {
    std::string all;
    for (const Piece& piece : pieces_) all.append(piece.space_before).append(piece.text);
    return all;
  }

 private:
  struct Piece {
    Token token;
    std::string space_before, text;
  };

  /// Empty before the first token and after the last.
  std::string_view at(std::size_t i) const {
    return i < pieces_.size() ? pieces_[i].token.text : "";
  }
  bool is_name(std::size_t i) const {
    return i < pieces_.size() && pieces_[i].token.kind == Token::Kind::name;
  }
  bool is_vector(std::string_view name) const {
    const std::size_t length = element_type(name).size();
    return vector_aliases_.contains(name) ||
           (length > 0 && name.size() > length &&
            name.find_first_not_of("0123456789", length) == std::string_view::npos);
  }

  /// Finds the macros, the other names of vector types, and the members of structs.
  void survey() {
    std::size_t open_structs = 0;
    for (std::size_t i = 0; i < pieces_.size(); ++i) {
      if (at(i) == "define" && at(i - 1) == "#") {
        macros_.insert(at(i + 1));
        if (is_vector(at(i + 2)) && at(i + 3) == "\n") vector_aliases_.insert(at(i + 1));
      }
      if (at(i) == "typedef" && is_vector(at(i + 1))) vector_aliases_.insert(at(i + 2));
      const auto starts_struct = [&](std::size_t j) {
        return at(j) == "struct" || at(j) == "union";
      };
      if (at(i) == "{" && (starts_struct(i - 1) || starts_struct(i - 2))) ++open_structs;
      if (at(i) == "}" && open_structs > 0) --open_structs;
      if (open_structs > 0) members_.insert(at(i));
    }
  }

  void rewrite_name(std::size_t i) {
    const std::string_view name = at(i);
    std::string& text = pieces_[i].text;
    if (address_spaces.contains(name)) text.clear();
    if (name == "constant" || name == "__constant") {
      text = at(i - 1) == "const" || at(i + 1) == "const" || at(i + 2) == "const" ? "" : "const";
    }
    if (name == "kernel" || name == "__kernel") {
      text = "extern \"C\" __global__";
      const auto body = std::find_if(pieces_.begin() + i, pieces_.end(),
                                     [](const Piece& piece) { return piece.token.text == "{"; });
      if (body != pieces_.end()) body->text += " GRISM_AWAIT_STREAM ";
    }
    if (name == "restrict") text = "__restrict__";
    if (cpp_keywords.contains(name)) text += "_in_c";
    if (at(i - 1) == "." && parts.contains(name) && !members_.contains(name)) text = parts.at(name);
    // Such as convert_uchar4_sat_rte, which is grism_convert_sat_rte<uchar4>.
    for (const std::string_view verb : {"convert_", "as_"}) {
      if (!name.starts_with(verb)) continue;
      const std::string_view rest = name.substr(verb.size()), type = rest.substr(0, rest.find('_'));
      const std::string_view manner = rest.substr(type.size());
      const bool built_in =
          (number_types.contains(type) || (is_vector(type) && !vector_aliases_.contains(type))) &&
          (manner.empty() || manner.starts_with("_sat") || manner.starts_with("_rt"));
      if (built_in)
        text = fmt::format("grism_{}{}<{}>", verb.substr(0, verb.size() - 1), manner, type);
    }
  }

  std::size_t closing(std::size_t open) const {
    std::size_t i = open;
    for (int depth = 0; i < pieces_.size(); ++i) {
      depth += at(i) == "(" ? 1 : at(i) == ")" ? -1 : 0;
      if (depth == 0) break;
    }
    return i;
  }

  /// Whether these parentheses hold several values, or a macro that could.
  bool may_hold_list(std::size_t open) const {
    for (std::size_t i = open + 1, end = closing(open); i < end; ++i) {
      if (at(i) == "(") i = closing(i);
      if (at(i) == "," || at(i) == "__VA_ARGS__" || macros_.contains(at(i))) return true;
    }
    return false;
  }

  /// Otherwise they belong to the name before them: a call, a condition or a macro's parameters.
  bool starts_expression(std::size_t open) const {
    if (at(open - 2) == "define") return !pieces_[open].space_before.empty();
    return !is_name(open - 1) || at(open - 1) == "return" || at(open - 1) == "else" ||
           at(open - 1) == "do";
  }

  // In C++, (float2)(a, b) would drop a and cast b, without a word. So each such cast becomes a
  // call, and one whose type cannot be told is made to fail.
  void rewrite_vector_literal(std::size_t open) {
    const std::size_t close = closing(open), next = close + 1;
    std::vector<std::size_t> inside;
    for (std::size_t i = open + 1; i < close && inside.size() < 2; ++i) {
      if (at(i) != "const" && !address_spaces.contains(at(i))) inside.push_back(i);
    }
    if (inside.empty() || next >= pieces_.size()) return;
    const std::string_view type = at(inside[0]);
    const bool one_name = inside.size() == 1 && is_name(inside[0]);
    const bool list_follows = at(next) == "(" && may_hold_list(next);
    const auto refuse = [&] {
      pieces_[next].text = "write_the_vector_type_itself_before_its_values" + pieces_[next].text;
    };
    if (!starts_expression(open)) {
      const bool is_macro_call = macros_.contains(at(open - 1)) && at(open - 2) != "define";
      if (is_macro_call && is_vector(type) && list_follows) refuse();
    } else if (!one_name) {
      const bool computed_type =
          macros_.contains(type) || type.find("typeof") != std::string_view::npos;
      if (list_follows && computed_type && at(close - 1) == ")") refuse();
    } else if (is_vector(type) ? at(next) == "(" || at(next) == "\n" || macros_.contains(at(next))
                               : list_follows && type != "void") {
      pieces_[open].text = " grism_make<";
      pieces_[close].text = ">";
    }
  }

  std::vector<Piece> pieces_;
  Words macros_, vector_aliases_, members_;
};

}  // namespace

std::string translate(std::string_view opencl) {
  return fmt::format("{}namespace opencl_c {{\n#line 1 \"kernel\"\n{}\n}}\n", prelude,
                     Translation(opencl).text());
}

}  // namespace grism::cuda
