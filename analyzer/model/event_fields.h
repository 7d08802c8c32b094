#pragma once

#include <string>

#include "analyzer/model/evidence.h"

namespace cutriage::analyzer {

// Empty if the event has no such text.
inline std::string text_field(const Event& event, const std::string& field) {
  const auto found = event.fields.find(field);
  const auto* text =
      found == event.fields.end() ? nullptr : std::get_if<std::string>(&found->second);
  return text != nullptr ? *text : "";
}

}  // namespace cutriage::analyzer
