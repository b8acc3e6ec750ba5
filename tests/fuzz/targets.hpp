#pragma once

#include <map>
#include <string>
#include <string_view>

namespace grism::fuzz {

/// Gives any bytes to one parser. It may refuse them with a `grism::Error`; any other exception
/// is a finding, and so is a result that breaks the parser's promises.
using Target = void (*)(std::string_view bytes);

/// By the name of the folder under inputs/.
const std::map<std::string, Target>& targets();

}  // namespace grism::fuzz
