#include "lib/secrets/names.h"

namespace cutriage::secrets {
namespace {

bool ends_like_any(Text name, Words endings) {
  return std::ranges::any_of(endings, [&](Text ending) { return ends_like(name, ending); });
}

bool starts_word(Text name, std::size_t at) {
  if (at == 0 || is_joint(name[at - 1])) return true;
  return is_digit(name[at]) != is_digit(name[at - 1]) ||
         (is_upper(name[at]) && is_lower(name[at - 1]));
}

Text last_word(Text name) {
  std::size_t at = name.size() - 1;
  while (!starts_word(name, at)) --at;
  return after(name, at);
}

bool names_access(Text owner) {
  return ends_like_any(owner, {"access", "auth", "api", "hf", "hub", "refresh", "session", "bearer",
                               "private", "secret", "security", "gitlab", "job", "bot", "vault"});
}

Secrecy secrecy_of_token(Text name) {
  const Text owner = first(name, name.size() - Text("token").size());
  const bool grants_access = std::ranges::none_of(name, is_lower) ||
                             std::ranges::all_of(owner, is_joint) || names_access(owner);
  return grants_access ? Secrecy::always : Secrecy::if_random;
}

Secrecy secrecy_of_ending(Text name, bool is_in_query) {
  if (ends_like(name, "token")) return secrecy_of_token(name);
  if (ends_like_any(
          name, {"password", "passwd", "passphrase", "secret", "apikey", "accesskey", "secretkey",
                 "privatekey", "accountkey", "authkey", "wandbkey", "credential", "credentials",
                 "cookie", "dbpass", "sqlpwd", "accesssignature", "githubpat", "gitlabpat"}) ||
      name.ends_with("_PASS") || name.ends_with("_PWD") || name == "--pass" ||
      (is_in_query && ends_like_any(name, {"key", "sig", "signature", "auth", "pwd"}))) {
    return Secrecy::always;
  }
  if (name.ends_with("_PAT") || is_like_any(last_word(name), {"pwd"}))
    return Secrecy::unless_setting;
  return ends_like_any(name, {"key", "keyid", "auth", "authorization", "session", "sessionid"}) ||
                 is_like_any(last_word(name),
                             {"pat", "sas", "sig", "pass", "pw", "creds", "secrets"})
             ? Secrecy::if_random
             : Secrecy::none;
}

// As in PASSWORD_FILE and AUTH_TOKEN_TYPE, whose values are about a secret.
bool describes(Text name) {
  return is_like_any(
      last_word(name),
      {"file",    "path",   "dir",      "name",    "names",  "id",     "ids",        "type",
       "env",     "var",    "url",      "uri",     "header", "mode",   "policy",     "provider",
       "manager", "source", "required", "enabled", "error",  "expiry", "expiration", "py",
       "cc",      "cpp",    "h",        "c",       "go",     "rs",     "js"});
}

}  // namespace

bool ends_like(Text name, Text ending) {
  for (; !ending.empty(); ending.remove_suffix(1), name.remove_suffix(1)) {
    while (!name.empty() && is_joint(name.back())) name.remove_suffix(1);
    if (name.empty() || (name.back() | 0x20) != ending.back()) return false;
  }
  return true;
}

bool is_like_any(Text name, Words names) {
  name = after(name, run_of(name, is_joint).size());
  return std::ranges::any_of(
      names, [&](Text each) { return name.size() == each.size() && ends_like(name, each); });
}

Secrecy secrecy_of(Text name, bool is_in_query) {
  constexpr std::size_t longest_name = 64;
  if (is_joint(name.back())) return Secrecy::none;
  Secrecy secrecy = secrecy_of_ending(name, is_in_query);
  if (secrecy == Secrecy::always || name.size() > longest_name) return secrecy;
  // The word that marks a secret may have others after it, as in API_KEY_PROD and password2.
  for (std::size_t end = name.size() - 1; end > 1; --end) {
    if (is_joint(name[end - 1]) || !(is_joint(name[end]) || starts_word(name, end))) continue;
    const Text start = first(name, end);
    Secrecy inner = std::min(secrecy_of_ending(start, false), Secrecy::unless_setting);
    // In token_embedding and TOKEN_POOLING, a token is a piece of text.
    const bool is_of_text = ends_like(start, "token") && !names_access(first(start, end - 5));
    if (describes(name) || is_of_text) inner = std::min(inner, Secrecy::if_random);
    secrecy = std::max(secrecy, inner);
  }
  return secrecy;
}

}  // namespace cutriage::secrets
