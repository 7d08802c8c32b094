// The frame of every HTML report. Parameters named `html` are markup; all others are raw text.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>

namespace cutriage::analyzer::html {

using Attributes = std::initializer_list<std::pair<std::string_view, std::string>>;

// An attribute whose value is empty is left out.
std::string element(std::string_view tag, Attributes attributes, std::string_view html = "");
std::string element(std::string_view tag, std::string_view html);

// Nothing, if there is nothing to fold.
std::string folded(std::string_view summary_html, std::string_view html, bool is_open = false);

// A box that scrolls sideways, also by keyboard.
std::string scroller(std::string_view html);

std::string caption(std::string_view title, std::string_view remark);
std::string hint(std::string_view text);

// For a box of the class "lines". The number is not copied with the text.
std::string numbered_line(std::uint64_t number, std::string_view text, bool is_marked,
                          const std::string& id = "");

// From 0 to 1.
double share_of(std::uint64_t part, std::uint64_t whole);
std::string percent(double share);

// With its style inside. It has no script, and its policy forbids any script and any request.
std::string page(std::string_view title, std::string_view html);

}  // namespace cutriage::analyzer::html
