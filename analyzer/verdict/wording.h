// What stays the same in a message from one run to the next.
#pragma once

#include <string>
#include <string_view>

namespace cutriage::analyzer {

// Its first plain words: no number, unit, date, path or host, and nothing in quotes or brackets.
std::string wording_of(std::string_view message, std::string_view host = "");

// For a message that quotes code, as a failed assertion does: its names, but no number or folder.
std::string names_in(std::string_view message);

}  // namespace cutriage::analyzer
