#include "lib/text/escaping.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "lib/secrets/secrets.h"
#include "lib/text/plain_text.h"
#include "lib/text/strings.h"

namespace cutriage::inline text {
namespace {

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

std::string with_bars_escaped(const std::string& text) { return replace_all(text, "|", "\\|"); }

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
  return contains(word, "://") || contains(word, "www.") || is_emoji || precedes_name("@", false) ||
         precedes_name("#!", true);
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

bool is_plain_in_shell(char character) {
  return is_alnum(character) || is_in(character, "_-+=.,:/@%");
}

std::string quoted(const std::string& word) {
  return !word.empty() && std::ranges::all_of(word, is_plain_in_shell) ? word : single_quoted(word);
}

// Has nothing that a shell would run, even if its quotes were lost.
std::string spelled(const std::string& word) {
  const auto stays = [](char character) {
    return is_plain_in_shell(character) || character == '*';
  };
  if (std::ranges::all_of(word, stays)) return quoted(word);
  std::string result = "$'";
  for (const char each : word)
    result += stays(each) ? std::string(1, each)
                          : fmt::format("\\x{:02x}", static_cast<unsigned char>(each));
  return result + "'";
}

}  // namespace

std::string html_text(std::string_view text) {
  std::string result;
  for (const char character : printable(text)) {
    constexpr std::array entities{"&amp;", "&lt;", "&gt;", "&quot;", "&#39;"};
    const std::size_t special = std::string_view("&<>\"'").find(character);
    result += special < entities.size() ? entities[special] : std::string_view(&character, 1);
  }
  return result;
}

std::string markdown_text(std::string_view text) {
  const std::string safe = printable(text);
  std::string result;
  for (const std::string_view word : split(safe, ' ')) {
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

std::string inert_json(std::string_view json) {
  std::string result;
  result.reserve(json.size());
  for (std::size_t start = 0, at = 0; start < json.size(); start = at + 1) {
    at = std::min(json.find("##", start), json.size());
    result.append(json, start, at - start).append(at < json.size() ? "\\u0023" : "");
  }
  return result;
}

std::string single_quoted(std::string_view word) {
  return "'" + replace_all(std::string(word), "'", R"('\'')") + "'";
}

std::string shell_word(std::string_view word) { return shell_command({std::string(word)}); }

std::string shell_command(const std::vector<std::string>& words) {
  const std::vector<std::string> safe = secrets::masked_words(words);
  const auto command_line = [&](bool spell_all) {
    std::string result;
    for (const std::string& word : safe) {
      if (!result.empty()) result += ' ';
      result += spell_all || printable(word) != word ? spelled(word) : quoted(word);
    }
    return result;
  };
  // A renderer masks the whole line once more, and must not take a quote for part of a secret.
  const std::string result = command_line(false);
  return printable(result) == result ? result : command_line(true);
}

}  // namespace cutriage::inline text
