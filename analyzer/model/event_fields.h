// Reads the text fields of events.
#pragma once

#include "analyzer/model/evidence.h"

namespace cutriage::analyzer {

// Empty if the field is missing or is not text.
inline std::string text_field(const Fields& fields, const std::string& name) {
  const auto found = fields.find(name);
  const auto* text = found == fields.end() ? nullptr : std::get_if<std::string>(&found->second);
  return text != nullptr ? *text : "";
}

inline std::string text_field(const Event& event, const std::string& name) {
  return text_field(event.fields, name);
}

}  // namespace cutriage::analyzer
