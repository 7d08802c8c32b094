// Values for JSON reports. Include this from no header: the library is slow to compile.
#pragma once

#include <nlohmann/json.hpp>

#include "analyzer/model/evidence.h"
#include "lib/text/escaping.h"

namespace cutriage::analyzer {

using Json = nlohmann::ordered_json;

// What is not known is null.
inline Json known(const std::string& text) { return text.empty() ? Json() : Json(text); }
template <typename Number>
Json known(std::optional<Number> number) {
  return number ? Json(*number) : Json();
}

inline Json positive(std::uint64_t number) { return number == 0 ? Json() : Json(number); }

template <typename T, typename Convert>
Json list(const std::vector<T>& items, Convert convert) {
  Json result = Json::array();
  for (const T& item : items) result.push_back(convert(item));
  return result;
}

inline Json quote_json(const Quote& quote) {
  return {{"text", quote.text}, {"source", known(quote.source)}, {"line", positive(quote.line)}};
}

// In ASCII, so that no control character of the job's reaches a terminal, and inert for CI runners.
inline std::string json_text(const Json& document) {
  return inert_json(document.dump(2, ' ', true, Json::error_handler_t::replace)) + "\n";
}

}  // namespace cutriage::analyzer
