#include "lib/secrets/shapes.h"

#include <array>

namespace cutriage::secrets {
namespace {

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

}  // namespace

bool looks_random(Text text) {
  if (text.starts_with("0x") || text.starts_with('/')) return false;
  for (text = first(text, max_lookahead); !text.empty();) {
    const Text run = run_of(text, is_alnum);
    const auto size = static_cast<std::ptrdiff_t>(run.size());
    const auto digits = std::ranges::count_if(run, is_digit);
    const auto upper = std::ranges::count_if(run, is_upper);
    if (size >= 12 && (digits >= 2 || (upper * 4 >= size && upper < size))) return true;
    text = after(text, run.size() + 1);
  }
  return false;
}

Text issued_token_at(Text text) {
  if (!starts_a_prefix[static_cast<unsigned char>(text.front())]) return {};
  for (const Issuer& issuer : issuers) {
    if (text.front() != issuer.prefix.front() || !text.starts_with(issuer.prefix)) continue;
    const auto belongs = [&](char c) { return is_alnum(c) || is_in(c, issuer.punctuation); };
    const Text rest = after(text, issuer.prefix.size());
    const Text start = run_of(first(rest, max_lookahead), belongs);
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

Text password_before_host(Text text) {
  const bool is_oracles = text.starts_with('/');
  if (!is_oracles && !text.starts_with(':')) return {};
  const Text password = run_of(first(after(text, 1), max_lookahead),
                               [](char c) { return is_unbroken(c) && !is_in(c, ":/@"); });
  Text rest = after(text, password.size() + 1);
  if (!take(rest, "@")) return {};
  if (rest.starts_with("tcp(") || rest.starts_with("unix(") || rest.starts_with("(DESCRIPTION"))
    return password;
  take(rest, "//");
  const Text host = run_of(first(rest, max_lookahead), is_name);
  rest = after(rest, host.size());
  // Images and paths have such signs too: repository/image@sha256:1f, and /run/user@1000/x.
  const Text port = take(rest, ":") ? run_of(first(rest, 8), is_alnum) : Text();
  const bool has_port = port.size() >= 2 && port.size() <= 5 && std::ranges::all_of(port, is_digit);
  return has_port && !host.empty() && !host.starts_with("sha") &&
                 (!is_oracles || port.starts_with("15") || looks_random(password))
             ? password
             : Text();
}

}  // namespace cutriage::secrets
