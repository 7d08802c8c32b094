// Text from a job stays text. Each of these takes raw text, and first makes it printable: on one
// line, with its secrets masked and no control character.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace cutriage::inline text {

// For an element's content or a quoted attribute, in HTML or XML.
std::string html_text(std::string_view text);

// Makes no markup, link, mention or emoji, anywhere in a line or in a table's cell.
std::string markdown_text(std::string_view text);

// An inline code span. In a table's cell a bar needs a backslash even there.
std::string markdown_code(std::string_view text, bool in_table = false);

// A fenced block that no line can end.
std::string markdown_fence(const std::vector<std::string>& lines);

// For JSON that is already written, in ASCII: spells what a CI runner would obey with escapes.
std::string inert_json(std::string_view json);

// For a command that will be run rather than shown: quotes the word, and masks nothing.
std::string single_quoted(std::string_view word);

// One word for a POSIX shell, quoted if it needs to be. A control character is spelled in the
// $'...' of bash and zsh, so the word keeps its meaning.
std::string shell_word(std::string_view word);
std::string shell_command(const std::vector<std::string>& words);

}  // namespace cutriage::inline text
