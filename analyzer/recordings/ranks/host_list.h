// Expands Slurm's compressed lists of hosts.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace cutriage::analyzer {

// Slurm's "gpu[01-03,07],login1", name by name. Empty if it is malformed or absurdly long.
std::vector<std::string> expand_host_list(std::string_view list);

}  // namespace cutriage::analyzer
