#include "analyzer/model/facts.h"

#include <fmt/format.h>

#include <cmath>
#include <stdexcept>

#include "lib/os/units.h"
#include "lib/text/quantities.h"

namespace cutriage::analyzer {
namespace {

double at_least(double minimum, std::optional<double> number, const std::string& entry,
                std::string_view wanted) {
  if (number && std::isfinite(*number) && *number >= minimum) return *number;
  throw std::invalid_argument(fmt::format("fact '{}' needs {}", entry, wanted));
}

}  // namespace

Fields parse_facts(const std::vector<std::string>& entries) {
  Fields facts;
  for (const std::string& entry : entries) {
    const std::size_t equals = entry.find('=');
    if (equals == std::string::npos) {
      throw std::invalid_argument(fmt::format("fact '{}' is not of the form KEY=VALUE", entry));
    }
    const std::string key = entry.substr(0, equals);
    const std::string value = entry.substr(equals + 1);
    if (key == "command") {
      facts[key] = value;
    } else if (key == "model.parameters") {
      facts[key] = at_least(1, parse_count(value), entry, "a count such as 1558M or 7B");
    } else if (key == "device.memory") {
      facts[key] = at_least(os::mib, parse_size(value), entry, "a size such as 32GiB");
    } else {
      throw std::invalid_argument(fmt::format(
          "unknown fact '{}'; the facts are command, model.parameters and device.memory", key));
    }
  }
  return facts;
}

}  // namespace cutriage::analyzer
