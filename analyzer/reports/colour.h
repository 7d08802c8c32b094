// Colour for a terminal. It is put on text that is already laid out, and changes nothing else.
#pragma once

#include <string>
#include <string_view>

namespace cutriage::analyzer {

// A report as render_text gives it: the verdict, and then rows with a label at their left.
std::string in_colour(std::string_view report, bool failed);

}  // namespace cutriage::analyzer
