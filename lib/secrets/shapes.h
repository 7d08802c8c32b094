// Finds secrets that can be recognized by their form alone, without a name.
#pragma once

#include "lib/secrets/scanning.h"

namespace cutriage::secrets {

// Has twelve letters and digits in a row that make no words.
bool looks_random(Text text);

// Each returns the secret, or nothing.
Text issued_token_at(Text text);
// `text` follows "://".
Text credentials_of_url(Text text);
// `text` follows a user's name, as in user:X@tcp(db) and scott/X@db:1521.
Text password_before_host(Text text);

}  // namespace cutriage::secrets
