// Runs the Vectorscan database of `prepared_rules`. Any thread may call these.
#pragma once

#include <string_view>
#include <vector>

namespace cutriage::analyzer {

// False without a database, and on an x86-64 processor without SSE4.2.
bool has_prepared_database();

// Appends the index in PreparedRules::patterns of each pattern whose blind form may be in `zeroed`.
void scan_prepared_database(std::string_view zeroed, std::vector<unsigned>& ids);

}  // namespace cutriage::analyzer
