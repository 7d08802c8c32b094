#include "lib/secrets/ties.h"

namespace cutriage::secrets {
namespace {

// As in API_KEY: Optional[str] = "X".
void skip_annotation(Text& text) {
  const Text type = run_of(first(text, 48), [](char c) { return is_name(c) || is_in(c, "[]|& "); });
  Text rest = after(text, type.size());
  if (!type.ends_with(' ') || !take(rest, "= ")) return;
  if (Text literal = rest; !take_opening_quote(literal).empty()) text = rest;
}

// A table's bar, or a row of dots.
bool take_column_sign(Text& text) {
  const Text dots = run_of(first(text, max_lookahead), [](char c) { return c == '.'; });
  if (dots.size() >= 3) text.remove_prefix(dots.size());
  return dots.size() >= 3 || take(text, "|") || take(text, "│") || take(text, "┃") ||
         take(text, "->");
}

// `text` follows the comma. A tuple or a call ends after the value, and a list goes on.
Tie tie_of_pair(Text text) {
  text = first(text, max_lookahead);
  const Text quote = take_opening_quote(text);
  if (quote.empty()) return Tie::none;
  return after(text, up_to_quote(text, quote).size() + quote.size()).starts_with(')') ? Tie::loose
                                                                                      : Tie::bare;
}

Tie take_sign(Text& text, bool is_spaced) {
  if (take(text, "=>") || take(text, ":=") || take_column_sign(text)) {
    skip_spaces(text);
    return Tie::loose;
  }
  if (take(text, ":")) {
    skip_spaces(text);
    skip_annotation(text);
    return Tie::loose;
  }
  if (!take(text, "=")) return Tie::none;
  if (is_spaced) skip_spaces(text);
  skip_colours(text);
  return is_spaced ? Tie::loose : Tie::tight;
}

}  // namespace

Tie take_tie(Text name, Text& text) {
  const bool is_flag = name.starts_with('-');
  if (take(text, "%3D")) return Tie::tight;
  if (text.starts_with('>')) {  // <name>value</name>
    text.remove_prefix(1);
    const Text value =
        run_of(first(text, max_lookahead), [](char c) { return is_unbroken(c) && c != '<'; });
    return after(text, value.size()).starts_with("</") ? Tie::loose : Tie::none;
  }
  // As in ['--token', 'value'] and environ['TOKEN'] = 'value'.
  const bool is_quoted = !take_quote(text).empty();
  if (is_quoted && !is_flag && take(text, ",")) {
    skip_spaces(text);
    take(text, "default=");
    return tie_of_pair(text);
  }
  if (is_quoted) take(text, is_flag ? "," : "]");
  const bool is_tabbed = text.starts_with('\t') || text.starts_with("  ");
  const bool is_spaced = skip_spaces(text);
  if (text.starts_with("==") || text.starts_with("::") || text.starts_with("://")) return Tie::none;
  if (!is_spaced && take(text, "|")) return Tie::bare;  // a pattern has such bars too
  if (const Tie tie = take_sign(text, is_spaced); tie != Tie::none) return tie;
  if (!is_flag && !is_spaced && text.starts_with('\0')) {
    text.remove_prefix(1);
    return text.starts_with('-') ? Tie::none : Tie::bare;
  }
  if (!is_spaced || text.starts_with('-') || after(text, 1).starts_with("--")) return Tie::none;
  if (is_flag) return Tie::tight;
  return is_tabbed ? Tie::loose : Tie::bare;
}

}  // namespace cutriage::secrets
