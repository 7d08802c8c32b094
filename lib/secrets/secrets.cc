// This code also runs inside the job, and on output before it is diagnosed. So it uses no regular
// expressions, takes linear time, and leaves alone the prose and text tokens of a training log.
#include "lib/secrets/secrets.h"

#include <algorithm>
#include <cstring>

#include "lib/secrets/names.h"
#include "lib/secrets/shapes.h"
#include "lib/secrets/ties.h"

namespace cutriage::secrets {
namespace {

using namespace std::string_view_literals;

constexpr std::size_t most_key_lines = 128;

// The last three are what a shell prints, right after a prompt that got no answer.
bool is_keyword(Text value) {
  return is_like_any(value, {"none", "null", "true", "false", "killed", "aborted", "terminated"});
}

// A password has both letters and digits, as few words of a log do.
bool looks_like_password(Text value) {
  return value.size() >= 6 && std::ranges::any_of(value, is_digit) &&
         std::ranges::count_if(value, [](char c) { return is_lower(c) || is_upper(c); }) >= 3 &&
         !value.starts_with("0x") && value.find_first_of("=([") == Text::npos;
}

bool is_setting(Text value) {
  return is_in(value.front(), "/~$") || value.starts_with("./") ||
         std::ranges::all_of(value, [](char c) { return is_digit(c) || is_in(c, ".e-"); });
}

// Never reads backwards, since the text behind it has been overwritten.
class Scanner {
 public:
  explicit Scanner(Text text) : rest_(text) {}

  // Empty at the end.
  Text next() {
    while (!rest_.empty()) {
      const Text secret = step();
      if (secret.empty()) continue;
      rest_ = after(rest_, secret.data() + secret.size() - rest_.data());
      before_ = '*';
      previous_ = {};
      return secret;
    }
    return {};
  }

 private:
  Text step() {
    skip_colours(rest_);
    if (take(rest_, "\\u0026") || take(rest_, "&amp;") || take(rest_, "%26"))
      before_ = '&';
    else if (take(rest_, "\\n") || take(rest_, "\\t") || take_percent_code(rest_))
      before_ = ' ';
    else if (take(rest_, "://"))
      return credentials_of_url(rest_);
    else if (take(rest_, "PRIVATE KEY-----"))
      key_lines_ = before_key_ ? most_key_lines : 0;
    else if (const Text line = line_of_key(); !line.empty())
      return line;
    else if (!rest_.empty() && is_name(rest_.front()))
      return read_word();
    else if (!rest_.empty())
      read_other();
    return {};
  }

  void read_other() {
    before_ = rest_.front();
    rest_.remove_prefix(1);
    if (before_ != '\n') return;
    logs_in_ = after_login_ = before_key_ = false;
    if (key_lines_ > 0) --key_lines_;
  }

  [[nodiscard]] Text line_of_key() const {
    if (key_lines_ == 0) return lone_line_of_key();
    const Text run = run_of(rest_, is_base64);
    const Text next = first(after(rest_, run.size()), 12);
    const bool is_last = run.ends_with('=') || next.find("-----END") != Text::npos;
    return run.size() >= 40 || is_last ? run : Text();
  }

  // An excerpt may start below a key's first line. PEM and OpenSSH have these two widths.
  [[nodiscard]] Text lone_line_of_key() const {
    if (before_ != ' ' && !ends_line(before_)) return {};
    const Text run = run_of(first(rest_, 72), is_base64);
    if (run.size() != 64 && run.size() != 70) return {};
    const bool is_mixed =
        std::ranges::count_if(run, is_upper) > 12 && std::ranges::count_if(run, is_lower) > 12;
    return is_mixed && (run.size() == rest_.size() || ends_line(rest_[run.size()])) ? run : Text();
  }

  Text read_word() {
    Text word = run_of(rest_, is_name);
    for (std::size_t i = 0; i < word.size(); ++i) {
      if (i != 0 && !is_joint(word[i - 1])) continue;
      if (const Text token = issued_token_at(after(rest_, i)); !token.empty()) return token;
    }
    // A row of dots may lead from a name to its value.
    if (const std::size_t dots = word.find("..."); dots != 0) word = first(word, dots);
    if (after_login_ && !word.starts_with('-') && looks_random(word)) return word;
    rest_.remove_prefix(word.size());
    const Text secret = value_of(word);
    after_login_ = word == "login" || (after_login_ && word.starts_with("--"));
    after_set_ = word == "set";
    previous_ = word;
    logs_in_ =
        logs_in_ || word == "login" || word == "sshpass" || word == "curl" || word == "mysql";
    after_script_flag_ = word.starts_with('-') && word.ends_with('c') && word.size() <= 4;
    before_key_ = word.ends_with("-----BEGIN") || (before_key_ && !word.ends_with("-----END"));
    after_authorization_ = ends_like(word, "authorization");
    return secret;
  }

  // As in "Bearer X".
  [[nodiscard]] Text value_after_verb(Text name) const {
    const bool is_scheme =
        is_like_any(name, {"bearer", "basic", "token"}) && !name.starts_with('-');
    Text text = rest_;
    if (!is_scheme) return {};
    if (!skip_spaces(text) && !take(text, "\0"sv)) return {};
    const Text value = run_of(text, [](char c) { return is_name(c) || is_base64(c); });
    return after_authorization_ || looks_random(value) ? value : Text();
  }

  // As in "curl -uNAME:X" and "mysql -pX".
  [[nodiscard]] Text value_joined_to_flag(Text name) const {
    const bool has_value =
        name.starts_with("-p") || (name.starts_with("-u") && rest_.starts_with(':'));
    if (!logs_in_ || name.size() <= 2 || !has_value) return {};
    return {name.data() + 2, name.size() - 2 + run_of(rest_, is_unbroken).size()};
  }

  // `text` follows a name. A script that starts with an assignment is one argument too.
  [[nodiscard]] bool assigns_whole_argument(Text name, Text text) const {
    if (before_ != '\0' || !text.starts_with('=')) return false;
    const Text near = first(text, max_lookahead);
    const Text value = run_of(near, [](char c) { return c != '\0'; });
    if (value.size() == near.size()) return false;
    const Text later_words = after(value, value.find(' '));
    return name.starts_with('-') ||
           (!after_script_flag_ && later_words.find_first_of("/;=") == Text::npos &&
            later_words.find(" -") == Text::npos && later_words.find(".py") == Text::npos);
  }

  [[nodiscard]] Text value_of(Text name) const {
    if (const Text value = value_joined_to_flag(name); !value.empty()) return value;
    if (const Text value = value_after_verb(name); !value.empty()) return value;
    if (const Text value = password_before_host(rest_); !value.empty()) return value;
    Text text = rest_;
    const bool is_in_query = before_ == '?' || before_ == '&';
    const Tie tie = read_tie(name, text);
    if (tie == Tie::none || (tie == Tie::bare && !may_start_password(text))) return {};
    // As in {"name": "DB_PASSWORD", "value": "X"}.
    if (is_like_any(name, {"value"}) && !previous_.empty() && tie != Tie::bare) name = previous_;
    const Secrecy secrecy = secrecy_here(name, tie, is_in_query);
    if (secrecy == Secrecy::none) return {};
    const Text quote = tie == Tie::argument ? Text() : take_opening_quote(text);
    const auto value_in = [&](Text part) { return read_value(part, tie, quote, is_in_query); };
    const Text value = value_in(first(text, max_lookahead));
    if (value.empty() || is_keyword(value)) return {};
    if (name == "-u" && value.find(':') == Text::npos) return {};
    const bool is_told =
        secrecy == Secrecy::always || (secrecy == Secrecy::unless_setting && !is_setting(value));
    const bool is_plain =
        is_told &&
        (tie == Tie::bare
             ? is_bare_secret(name, value)
             : !quote.empty() || is_plain_secret(name, value, tie, after(text, value.size())));
    return is_plain || looks_random(value) ? value_in(text) : Text();
  }

  [[nodiscard]] Secrecy secrecy_here(Text name, Tie tie, bool is_in_query) const {
    if (logs_in_ && (name == "-p" || name == "-u" || name == "--user")) return Secrecy::always;
    const Secrecy secrecy = secrecy_of(name, is_in_query);
    const bool is_too_weak =
        tie == Tie::bare && secrecy == Secrecy::if_random && !ends_like(name, "token");
    return is_too_weak ? Secrecy::none : secrecy;
  }

  // A quick test that saves judging the name, since most words of a log are followed by another.
  [[nodiscard]] bool may_start_password(Text text) const {
    take_opening_quote(text);
    const Text value = run_of(first(text, max_lookahead), is_unbroken);
    return logs_in_ || after_set_ || looks_like_password(value) ||
           (value.size() >= 12 && looks_random(value));
  }

  // As in .netrc, and in "aws configure set NAME X".
  [[nodiscard]] bool is_bare_secret(Text name, Text value) const {
    if (is_like_any(name, {"token"}) || is_setting(value)) return false;
    return after_set_ || (logs_in_ && name == "password") || looks_like_password(value);
  }

  Tie read_tie(Text name, Text& text) const {
    if (name.starts_with('-') && take(text, "\0"sv))
      return text.starts_with('-') ? Tie::none : Tie::argument;
    if (assigns_whole_argument(name, text)) {
      text.remove_prefix(1);
      return Tie::argument;
    }
    return take_tie(name, text);
  }

  static Text read_value(Text text, Tie tie, Text quote, bool is_in_query) {
    if (tie == Tie::argument) return run_of(text, [](char c) { return !ends_line(c); });
    if (!quote.empty()) return up_to_quote(text, quote);
    std::size_t size = 0;
    const auto ends_at = [&](Text rest) {
      return (tie == Tie::loose && (rest.starts_with("</") || rest.starts_with("│"))) ||
             (is_in_query && (rest.starts_with('&') || rest.starts_with("\\u0026")));
    };
    while (word_goes_on(after(text, size)) &&
           !(ends_at(after(text, size)) && (size != 0 || is_in_query)))
      ++size;
    while (size != 0 && is_in(text[size - 1], ",;)]}\\")) --size;
    return first(text, size);
  }

  // Whether a value without quotes is a secret though it does not look like one.
  static bool is_plain_secret(Text name, Text value, Tie tie, Text rest) {
    if (ends_like(name, "token") && value.size() < 8 && std::ranges::all_of(value, is_digit))
      return false;
    if (tie != Tie::loose) return true;
    skip_spaces(rest);
    return (rest.empty() || ends_line(rest.front()) || is_in(rest.front(), ",;}\"'|") ||
            rest.starts_with("│") || rest.starts_with("</")) &&
           value.find_first_of("([") == Text::npos && !is_like_any(name, {"token"});
  }

  Text rest_;
  char before_ = '\0';  // the last character that was no part of a word
  Text previous_;       // the last word, unless a secret has come since
  bool logs_in_ = false;
  bool after_login_ = false;  // after the word "login" and its options
  bool after_set_ = false;
  bool after_authorization_ = false;
  bool after_script_flag_ = false;  // the -c of a shell
  bool before_key_ = false;
  std::size_t key_lines_ = 0;  // how many more lines may belong to a private key
};

}  // namespace

std::size_t mask_secrets(std::span<char> text) {
  if (text.empty()) return 0;
  Scanner scanner({text.data(), text.size()});
  const char* unread = text.data();
  char* end = text.data();
  const auto keep_up_to = [&](const char* stop) {
    if (end != unread) std::memmove(end, unread, stop - unread);
    end += stop - unread;
  };
  for (Text secret = scanner.next(); !secret.empty(); secret = scanner.next()) {
    keep_up_to(secret.data());
    end = std::fill_n(end, std::min<std::size_t>(secret.size(), 3), '*');
    unread = secret.data() + secret.size();
  }
  keep_up_to(text.data() + text.size());
  std::fill(end, text.data() + text.size(), '\0');
  return end - text.data();
}

}  // namespace cutriage::secrets
