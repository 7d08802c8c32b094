// This also runs inside the job, and on output before it is diagnosed. So it has no regular
// expressions, takes linear time, and spares the prose and the many other tokens of a training log.
#include "recording/secrets.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <initializer_list>
#include <string_view>

namespace cutriage::recording {
namespace {

using Text = std::string_view;
using Words = std::initializer_list<Text>;
using namespace std::string_view_literals;

constexpr std::size_t farthest_look = 256;  // to decide whether a value is a secret
constexpr std::size_t most_key_lines = 128;

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_upper(char c) { return c >= 'A' && c <= 'Z'; }
bool is_lower(char c) { return c >= 'a' && c <= 'z'; }
bool is_alnum(char c) { return is_digit(c) || is_upper(c) || is_lower(c); }
bool is_in(char c, Text set) { return std::ranges::find(set, c) != set.end(); }
bool is_joint(char c) { return c == '_' || c == '-' || c == '.'; }
bool is_name(char c) { return is_alnum(c) || is_joint(c); }
bool is_base64(char c) { return is_alnum(c) || is_in(c, "+/="); }
bool is_quote(char c) { return c == '"' || c == '\''; }
bool ends_line(char c) { return c == '\n' || c == '\r' || c == '\0'; }
bool is_unbroken(char c) { return static_cast<unsigned char>(c) > ' ' && !is_in(c, "\"'`"); }

// substr can throw.
Text first(Text text, std::size_t size) { return {text.data(), std::min(size, text.size())}; }
Text after(Text text, std::size_t size) {
  text.remove_prefix(std::min(size, text.size()));
  return text;
}

template <typename Test>
Text run_of(Text text, Test test) {
  return first(text, std::ranges::find_if_not(text, test) - text.begin());
}

bool take(Text& text, Text start) {
  if (text.empty() || text.front() != start.front() || !text.starts_with(start)) return false;
  text.remove_prefix(start.size());
  return true;
}

void skip_colours(Text& text) {
  while (take(text, "\x1b[")) {
    text = after(text, run_of(text, [](char c) { return is_digit(c) || c == ';'; }).size());
    if (!text.empty() && is_alnum(text.front())) text.remove_prefix(1);
  }
}

bool take_percent_code(Text& text) {
  if (text.size() < 3 || text[0] != '%' || !is_digit(text[1]) || !is_alnum(text[2])) return false;
  text.remove_prefix(3);
  return true;
}

bool skip_spaces(Text& text) {
  skip_colours(text);
  const std::size_t count = run_of(text, [](char c) { return c == ' ' || c == '\t'; }).size();
  text.remove_prefix(count);
  skip_colours(text);
  return count != 0;
}

// Also one that is escaped, as in JSON within JSON. Returns it, or nothing.
Text take_quote(Text& text) {
  const Text quote = first(text, text.starts_with('\\') ? 2 : 1);
  if (quote.empty() || !is_quote(quote.back())) return {};
  text.remove_prefix(quote.size());
  return quote;
}

// Also that of b'...' and of SecretStr('...').
Text take_opening_quote(Text& text) {
  Text rest = text;
  if (Text call = after(text, run_of(first(text, 32), is_name).size()); take(call, "("))
    rest = call;
  if (!rest.empty() && is_in(rest.front(), "bruf")) rest.remove_prefix(1);
  const Text quote = take_quote(rest);
  if (!quote.empty()) text = rest;
  return quote;
}

// A quote is part of a word if the word goes on after it.
bool word_goes_on(Text text) {
  return !text.empty() && (is_unbroken(text.front()) ||
                           (is_quote(text.front()) && text.size() > 1 && is_alnum(text[1])));
}

Text up_to_quote(Text text, Text quote) {
  Text rest = text;
  while (!rest.empty() && !ends_line(rest.front()) && !rest.starts_with(quote)) {
    const bool escapes = rest.front() == '\\' && rest.size() > 1 && !ends_line(rest[1]);
    rest.remove_prefix(escapes ? 2 : 1);
  }
  return first(text, text.size() - rest.size());
}

// Whatever its case, and however its words are joined. Endings are in lower case.
bool ends_like(Text name, Text ending) {
  for (; !ending.empty(); ending.remove_suffix(1), name.remove_suffix(1)) {
    while (!name.empty() && is_joint(name.back())) name.remove_suffix(1);
    if (name.empty() || (name.back() | 0x20) != ending.back()) return false;
  }
  return true;
}

bool ends_like_any(Text name, Words endings) {
  return std::ranges::any_of(endings, [&](Text ending) { return ends_like(name, ending); });
}

bool is_like_any(Text name, Words names) {
  name = after(name, run_of(name, is_joint).size());
  return std::ranges::any_of(
      names, [&](Text each) { return name.size() == each.size() && ends_like(name, each); });
}

// Has twelve letters and digits in a row that make no words.
bool looks_random(Text text) {
  if (text.starts_with("0x") || text.starts_with('/')) return false;
  for (text = first(text, farthest_look); !text.empty();) {
    const Text run = run_of(text, is_alnum);
    const auto size = static_cast<std::ptrdiff_t>(run.size());
    const auto digits = std::ranges::count_if(run, is_digit);
    const auto upper = std::ranges::count_if(run, is_upper);
    if (size >= 12 && (digits >= 2 || (upper * 4 >= size && upper < size))) return true;
    text = after(text, run.size() + 1);
  }
  return false;
}

// Tokens that their issuers mark.
struct Issuer {
  Text prefix;
  std::size_t least_size;  // of the rest
  Text punctuation;
};

constexpr auto issuers = std::to_array<Issuer>({
    {"hf_", 30, ""},          {"api_org_", 30, ""},
    {"wandb_v1_", 30, "_-"},  {"ghp_", 30, ""},
    {"gho_", 30, ""},         {"ghu_", 30, ""},
    {"ghs_", 30, ""},         {"ghr_", 30, ""},
    {"github_pat_", 30, "_"}, {"glpat-", 20, "_-."},
    {"glcbt-", 20, "_-."},    {"glrt-", 20, "_-."},
    {"sk-", 20, "_-"},        {"sk_live_", 20, ""},
    {"nvapi-", 30, "_-"},     {"xoxb-", 20, "-"},
    {"xoxp-", 20, "-"},       {"xapp-", 20, "-"},
    {"AKIA", 16, ""},         {"ASIA", 16, ""},
    {"AIza", 30, "_-"},       {"ya29.", 30, "_-."},
    {"pypi-", 50, "_-"},      {"npm_", 30, ""},
    {"dckr_pat_", 20, "_-"},  {"dapi", 32, ""},
    {"eyJ", 30, "_-.="},      {"hooks.slack.com/services/", 30, "/"},
});

constexpr auto starts_a_prefix = [] {
  std::array<bool, 256> starts{};
  for (const Issuer& issuer : issuers) starts[static_cast<unsigned char>(issuer.prefix[0])] = true;
  return starts;
}();

Text issued_token_at(Text text) {
  if (!starts_a_prefix[static_cast<unsigned char>(text.front())]) return {};
  for (const Issuer& issuer : issuers) {
    if (text.front() != issuer.prefix.front() || !text.starts_with(issuer.prefix)) continue;
    const auto belongs = [&](char c) { return is_alnum(c) || is_in(c, issuer.punctuation); };
    const Text rest = after(text, issuer.prefix.size());
    const Text start = run_of(first(rest, farthest_look), belongs);
    if (start.size() < issuer.least_size) continue;
    // Words can be joined to that length too.
    if (!issuer.punctuation.empty() && std::ranges::none_of(start, is_upper) &&
        !looks_random(start)) {
      continue;
    }
    return first(text, issuer.prefix.size() + run_of(rest, belongs).size());
  }
  return {};
}

// `text` follows "://".
Text credentials_of_url(Text text) {
  std::size_t size = 0;
  while (word_goes_on(after(text, size)) && !after(text, size).starts_with("://")) ++size;
  const Text url = first(text, size);
  const Text authority = run_of(url, [](char c) { return !is_in(c, "/?#"); });
  if (const std::size_t at = authority.rfind('@'); at != Text::npos) return first(url, at);
  // A password may hold a slash that nobody escaped. A port is no password.
  const std::size_t colon = authority.find(':');
  if (colon == Text::npos || authority.starts_with('[')) return {};
  const bool is_port = std::ranges::all_of(after(authority, colon + 1), is_digit);
  return is_port || url.find('@') == Text::npos ? Text() : first(url, url.find('@'));
}

// Which values of a name are secrets.
enum class Secrecy { none, if_random, always };

Secrecy secrecy_of_token(Text name) {
  const Text owner = first(name, name.size() - "token"sv.size());
  const bool grants_access =
      std::ranges::none_of(name, is_lower) || std::ranges::all_of(owner, is_joint) ||
      ends_like_any(owner, {"access", "auth", "api", "hf", "hub", "refresh", "session", "bearer",
                            "private", "secret", "security", "gitlab", "job", "bot", "vault"});
  return grants_access ? Secrecy::always : Secrecy::if_random;
}

Secrecy secrecy_of(Text name, bool is_in_query) {
  if (is_joint(name.back())) return Secrecy::none;
  if (ends_like(name, "token")) return secrecy_of_token(name);
  if (ends_like_any(name, {"password", "passwd", "passphrase", "secret", "apikey", "accesskey",
                           "secretkey", "privatekey", "accountkey", "authkey", "wandbkey",
                           "credential", "credentials", "cookie", "dbpass", "sqlpwd"}) ||
      name.ends_with("_PASS") || name.ends_with("_PWD") || name == "Pwd" || name == "--pass" ||
      (is_in_query && ends_like_any(name, {"key", "sig", "signature", "auth", "pwd"}))) {
    return Secrecy::always;
  }
  return ends_like_any(name, {"key", "keyid", "auth", "authorization", "session", "sessionid"})
             ? Secrecy::if_random
             : Secrecy::none;
}

// The last three are what a shell prints, right after a prompt that got no answer.
bool is_keyword(Text value) {
  return is_like_any(value, {"none", "null", "true", "false", "killed", "aborted", "terminated"});
}

// How a value is tied to its name.
enum class Tie {
  none,
  argument,  // it is the whole rest of an argument
  tight,     // name=value, --name value
  loose,     // name: value, name = value, which prose and source code have too
};

// Looks only ahead, since what is behind it has been overwritten.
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
      return secret;
    }
    return {};
  }

 private:
  Text step() {
    skip_colours(rest_);
    if (take(rest_, "\\n") || take(rest_, "\\t") || take_percent_code(rest_))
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
    logs_in_ = before_key_ = false;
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
    const Text word = run_of(rest_, is_name);
    for (std::size_t i = 0; i < word.size(); ++i) {
      if (i != 0 && !is_joint(word[i - 1])) continue;
      if (const Text token = issued_token_at(after(rest_, i)); !token.empty()) return token;
    }
    rest_.remove_prefix(word.size());
    const Text secret = value_of(word);
    logs_in_ =
        logs_in_ || word == "login" || word == "sshpass" || word == "curl" || word == "mysql";
    after_script_flag_ = word.starts_with('-') && word.ends_with('c') && word.size() <= 4;
    before_key_ = word.ends_with("-----BEGIN") || (before_key_ && !word.ends_with("-----END"));
    after_authorization_ = ends_like(word, "authorization");
    return secret;
  }

  // As in "Bearer X" and "wandb login X".
  [[nodiscard]] Text value_after_verb(Text name) const {
    const bool is_scheme =
        is_like_any(name, {"bearer", "basic", "token"}) && !name.starts_with('-');
    Text text = rest_;
    if (!is_scheme && name != "login") return {};
    if (!skip_spaces(text) && !take(text, "\0"sv)) return {};
    const Text value = run_of(text, [](char c) { return is_name(c) || is_base64(c); });
    return (is_scheme && after_authorization_) || looks_random(value) ? value : Text();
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
    const Text near = first(text, farthest_look);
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
    Text text = rest_;
    const bool is_login_flag = logs_in_ && (name == "-p" || name == "-u" || name == "--user");
    const bool is_in_query = before_ == '?' || before_ == '&';
    const Tie tie = read_tie(name, text);
    if (tie == Tie::none) return {};
    const Secrecy secrecy = is_login_flag ? Secrecy::always : secrecy_of(name, is_in_query);
    if (secrecy == Secrecy::none) return {};
    const Text quote = tie == Tie::argument ? Text() : take_opening_quote(text);
    const auto value_in = [&](Text part) { return read_value(part, tie, quote, is_in_query); };
    const Text value = value_in(first(text, farthest_look));
    if (value.empty() || is_keyword(value)) return {};
    if (name == "-u" && value.find(':') == Text::npos) return {};
    const bool is_plain =
        secrecy == Secrecy::always &&
        (!quote.empty() || is_plain_secret(name, value, tie, after(text, value.size())));
    return is_plain || looks_random(value) ? value_in(text) : Text();
  }

  Tie read_tie(Text name, Text& text) const {
    const bool is_flag = name.starts_with('-');
    if (is_flag && take(text, "\0"sv)) return text.starts_with('-') ? Tie::none : Tie::argument;
    if (assigns_whole_argument(name, text)) {
      text.remove_prefix(1);
      return Tie::argument;
    }
    if (take(text, "%3D")) return Tie::tight;
    // As in ['--token', 'value'] and environ['TOKEN'] = 'value'.
    if (!take_quote(text).empty()) take(text, is_flag ? "," : "]");
    const bool is_spaced = skip_spaces(text);
    if (text.starts_with("==") || text.starts_with("::") || text.starts_with("://"))
      return Tie::none;
    if (take(text, "=>") || take(text, ":")) {
      skip_spaces(text);
      return Tie::loose;
    }
    if (take(text, "=")) {
      if (is_spaced) skip_spaces(text);
      skip_colours(text);
      return is_spaced ? Tie::loose : Tie::tight;
    }
    const bool is_next_flag = text.starts_with('-') || after(text, 1).starts_with("--");
    return is_flag && is_spaced && !is_next_flag ? Tie::tight : Tie::none;
  }

  static Text read_value(Text text, Tie tie, Text quote, bool is_in_query) {
    if (tie == Tie::argument) return run_of(text, [](char c) { return !ends_line(c); });
    if (!quote.empty()) return up_to_quote(text, quote);
    std::size_t size = 0;
    while (word_goes_on(after(text, size)) && !(is_in_query && text[size] == '&')) ++size;
    while (size != 0 && is_in(text[size - 1], ",;)]}\\")) --size;
    return first(text, size);
  }

  // Whether a value without quotes is a secret though it does not look like one.
  static bool is_plain_secret(Text name, Text value, Tie tie, Text rest) {
    if (ends_like(name, "token") && value.size() < 8 && std::ranges::all_of(value, is_digit))
      return false;
    if (tie != Tie::loose) return true;
    skip_spaces(rest);
    return (rest.empty() || ends_line(rest.front()) || is_in(rest.front(), ",;}\"'")) &&
           value.find_first_of("([") == Text::npos && !is_like_any(name, {"token"});
  }

  Text rest_;
  char before_ = '\0';  // the last character that was no part of a word
  bool logs_in_ = false;
  bool after_authorization_ = false;
  bool after_script_flag_ = false;  // the -c of a shell
  bool before_key_ = false;
  std::size_t key_lines_ = 0;  // left in which a private key may go on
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

}  // namespace cutriage::recording
