#include "opencl/build_log.hpp"

#include <charconv>
#include <map>
#include <sstream>

namespace grism::opencl {

std::string follow_line_marks(const std::string& log, const std::string& source) {
  const std::string mark = "#line 1 \"", unnamed = "<kernel>:";
  std::map<std::size_t, std::string> names;  // By the line of their mark.
  std::istringstream lines(source);
  std::string line;
  for (std::size_t number = 1; std::getline(lines, line); ++number) {
    if (line.starts_with(mark))
      names[number] = line.substr(mark.size(), line.rfind('"') - mark.size());
  }

  std::string mended;
  for (std::istringstream entries(log); std::getline(entries, line); mended += line) {
    if (!entries.eof()) line += '\n';
    if (!line.starts_with(unnamed)) continue;
    std::size_t number = 0;
    const char* rest = std::from_chars(&line[unnamed.size()], &line[line.size()], number).ptr;
    if (auto named = names.lower_bound(number); named != names.begin()) {
      --named;
      line = named->second + ':' + std::to_string(number - named->first) + rest;
    }
  }
  return mended;
}

}  // namespace grism::opencl
