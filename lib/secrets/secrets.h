// Masks tokens, passwords and the credentials of URLs. docs/reference/reports.md lists what counts
// as one.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

namespace cutriage::secrets {

// Replaces each secret with at most three stars, fills the end with NULs, and returns the new size.
// A NUL separates the arguments of a command. No line break or NUL is ever removed. Signal-safe.
std::size_t mask_secrets(std::span<char> text);

inline std::string masked(std::string text) {
  text.resize(mask_secrets(text));
  return text;
}

// Masks a command's arguments, or lines with '\n'. A secret's name may be in the previous word.
inline std::vector<std::string> masked_words(std::vector<std::string> words, char between = '\0') {
  std::string text;
  for (std::string& word : words) {
    for (char& each : word) each = each == between ? ' ' : each;
    text.append(word).push_back(between);
  }
  text = masked(std::move(text));
  std::size_t start = 0;
  for (std::string& word : words) {
    word.assign(text, start, text.find(between, start) - start);
    start += word.size() + 1;
  }
  return words;
}

}  // namespace cutriage::secrets
