// Text helpers for the secret scanner. Nothing here throws or allocates.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string_view>

namespace cutriage::secrets {

using Text = std::string_view;

inline constexpr std::size_t max_lookahead = 256;  // to decide whether a value is a secret

inline bool is_digit(char c) { return c >= '0' && c <= '9'; }
inline bool is_upper(char c) { return c >= 'A' && c <= 'Z'; }
inline bool is_lower(char c) { return c >= 'a' && c <= 'z'; }
inline bool is_alnum(char c) { return is_digit(c) || is_upper(c) || is_lower(c); }
inline bool is_in(char c, Text set) { return std::ranges::find(set, c) != set.end(); }
inline bool is_joint(char c) { return c == '_' || c == '-' || c == '.'; }
inline bool is_name(char c) { return is_alnum(c) || is_joint(c); }
inline bool is_base64(char c) { return is_alnum(c) || is_in(c, "+/="); }
inline bool is_quote(char c) { return c == '"' || c == '\''; }
inline bool ends_line(char c) { return c == '\n' || c == '\r' || c == '\0'; }
inline bool is_unbroken(char c) { return static_cast<unsigned char>(c) > ' ' && !is_in(c, "\"'`"); }

// substr can throw.
inline Text first(Text text, std::size_t size) {
  return {text.data(), std::min(size, text.size())};
}
inline Text after(Text text, std::size_t size) {
  text.remove_prefix(std::min(size, text.size()));
  return text;
}

template <typename Test>
Text run_of(Text text, Test test) {
  return first(text, std::ranges::find_if_not(text, test) - text.begin());
}

inline bool take(Text& text, Text start) {
  if (text.empty() || text.front() != start.front() || !text.starts_with(start)) return false;
  text.remove_prefix(start.size());
  return true;
}

inline void skip_colours(Text& text) {
  while (take(text, "\x1b[")) {
    text = after(text, run_of(text, [](char c) { return is_digit(c) || c == ';'; }).size());
    if (!text.empty() && is_alnum(text.front())) text.remove_prefix(1);
  }
}

inline bool take_percent_code(Text& text) {
  if (text.size() < 3 || text[0] != '%' || !is_digit(text[1]) || !is_alnum(text[2])) return false;
  text.remove_prefix(3);
  return true;
}

inline bool skip_spaces(Text& text) {
  skip_colours(text);
  const std::size_t count = run_of(text, [](char c) { return c == ' ' || c == '\t'; }).size();
  text.remove_prefix(count);
  skip_colours(text);
  return count != 0;
}

// Takes a quote, also an escaped quote as in JSON within JSON. Returns it, or an empty text.
inline Text take_quote(Text& text) {
  const Text quote = first(text, text.starts_with('\\') ? 2 : 1);
  if (quote.empty() || !is_quote(quote.back())) return {};
  text.remove_prefix(quote.size());
  return quote;
}

// Also takes the opening of b'...' and of SecretStr('...').
inline Text take_opening_quote(Text& text) {
  Text rest = text;
  if (Text call = after(text, run_of(first(text, 32), is_name).size()); take(call, "("))
    rest = call;
  if (!rest.empty() && is_in(rest.front(), "bruf")) rest.remove_prefix(1);
  const Text quote = take_quote(rest);
  if (!quote.empty()) text = rest;
  return quote;
}

// A quote is part of a word if the word goes on after it.
inline bool word_goes_on(Text text) {
  return !text.empty() && (is_unbroken(text.front()) ||
                           (is_quote(text.front()) && text.size() > 1 && is_alnum(text[1])));
}

inline Text up_to_quote(Text text, Text quote) {
  Text rest = text;
  while (!rest.empty() && !ends_line(rest.front()) && !rest.starts_with(quote)) {
    const bool escapes = rest.front() == '\\' && rest.size() > 1 && !ends_line(rest[1]);
    rest.remove_prefix(escapes ? 2 : 1);
  }
  return first(text, text.size() - rest.size());
}

}  // namespace cutriage::secrets
