#include "analyzer/reports/escaping.h"

#include <algorithm>
#include <cctype>

#include "analyzer/reports/plain_text.h"
#include "recording/secrets.h"

namespace cutriage::analyzer {
namespace {

bool is_in(char character, std::string_view set) { return set.find(character) != set.npos; }
bool is_alnum(char character) { return std::isalnum(static_cast<unsigned char>(character)) != 0; }

std::size_t longest_backticks(std::string_view text) {
  std::size_t longest = 0;
  std::size_t run = 0;
  for (const char character : text) {
    run = character == '`' ? run + 1 : 0;
    longest = std::max(longest, run);
  }
  return longest;
}

std::string code_span(std::string_view text) {
  const std::string fence(longest_backticks(text) + 1, '`');
  const char* const gap = fence.size() > 1 ? " " : "";
  return fence + gap + std::string(text) + gap + fence;
}

std::string with_bars_escaped(std::string_view text) {
  std::string result;
  for (const char character : text) result.append(character == '|' ? "\\" : "") += character;
  return result;
}

// GitHub and GitLab make links, mentions and emoji of such words after they have undone every
// escape, so only a code span keeps them as text.
bool would_be_linked(std::string_view word) {
  const auto precedes_name = [&](std::string_view marks, bool only_digit) {
    for (std::size_t i = 0; i + 1 < word.size(); ++i) {
      const auto next = static_cast<unsigned char>(word[i + 1]);
      if (is_in(word[i], marks) && (only_digit ? std::isdigit(next) : std::isalnum(next)) != 0)
        return true;
    }
    return false;
  };
  const bool is_emoji = word.size() > 2 && word.starts_with(':') && is_alnum(word[1]);
  return word.find("://") != word.npos || word.find("www.") != word.npos || is_emoji ||
         precedes_name("@", false) || precedes_name("#!", true);
}

std::string with_backslashes(std::string_view word, bool starts_line) {
  std::string result;
  const std::size_t digits = word.find_first_not_of("0123456789");
  for (std::size_t i = 0; i < word.size(); ++i) {
    const bool is_inside_name = word[i] == '_' && i > 0 && i + 1 < word.size() &&
                                is_alnum(word[i - 1]) && is_alnum(word[i + 1]);
    const bool starts_block =
        starts_line && (i == 0 ? is_in(word[i], "-+=:") : i == digits && i + 1 == word.size());
    if ((is_in(word[i], "\\`*_[]<>&|~#$") && !is_inside_name) ||
        (starts_block && !is_alnum(word[i])))
      result += '\\';
    result += word[i];
  }
  return result;
}

}  // namespace

std::string html_text(std::string_view text) {
  std::string result;
  for (const char character : printable(text)) {
    if (character == '&')
      result += "&amp;";
    else if (character == '<')
      result += "&lt;";
    else if (character == '>')
      result += "&gt;";
    else if (character == '"')
      result += "&quot;";
    else if (character == '\'')
      result += "&#39;";
    else
      result += character;
  }
  return result;
}

std::string markdown_text(std::string_view text) {
  const std::string safe = printable(text);
  std::string result;
  for (std::string_view rest = safe; !rest.empty();) {
    const std::string_view word = rest.substr(0, rest.find(' '));
    rest.remove_prefix(std::min(word.size() + 1, rest.size()));
    if (word.empty()) continue;
    const bool starts_line = result.empty();
    if (!starts_line) result += ' ';
    result += would_be_linked(word) ? with_bars_escaped(code_span(word))
                                    : with_backslashes(word, starts_line);
  }
  return result;
}

std::string markdown_code(std::string_view text, bool in_table) {
  if (text.empty()) return "";
  const std::string span = code_span(printable(text));
  return in_table ? with_bars_escaped(span) : span;
}

std::string markdown_fence(const std::vector<std::string>& lines) {
  std::string body;
  for (const std::string& line : lines) body.append(inert_line(printable(line))) += '\n';
  const std::string fence(std::max<std::size_t>(longest_backticks(body) + 1, 3), '`');
  return fence + "text\n" + body + fence + "\n";
}

std::string shell_word(std::string_view word) {
  const std::string text = recording::masked(std::string(word));
  const auto is_plain = [](char each) { return is_alnum(each) || is_in(each, "_-+=.,:/@%"); };
  if (!text.empty() && std::ranges::all_of(text, is_plain)) return text;
  const bool needs_escapes = printable(text) != text;
  std::string result = needs_escapes ? "$'" : "'";
  for (const char character : text) {
    const auto byte = static_cast<unsigned char>(character);
    if (!needs_escapes) {
      result += character == '\'' ? std::string("'\\''") : std::string(1, character);
    } else if (byte < ' ' || byte > '~' || is_in(character, "'\\#")) {
      constexpr std::string_view digits = "0123456789abcdef";
      result.append("\\x").append({digits[byte / 16], digits[byte % 16]});
    } else {
      result += character;
    }
  }
  return result + "'";
}

std::string shell_command(const std::vector<std::string>& words) {
  std::string result;
  for (const std::string& word : recording::masked_words(words))
    result.append(result.empty() ? "" : " ").append(shell_word(word));
  return result;
}

}  // namespace cutriage::analyzer
