// For the files that write JSON, and for no header: the library is slow to compile.
#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <string>

namespace cutriage::analyzer {

using Json = nlohmann::ordered_json;

// What is not known is null.
inline Json known(const std::string& text) { return text.empty() ? Json() : Json(text); }
inline Json known(std::optional<int> number) { return number ? Json(*number) : Json(); }

}  // namespace cutriage::analyzer
