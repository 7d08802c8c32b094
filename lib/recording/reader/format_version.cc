#include "lib/recording/reader/format_version.h"

#include <fmt/format.h>

#include "lib/recording/format/process_format.h"

namespace cutriage::recording {

void require_known_format(std::uint32_t version, const std::string& name) {
  if (version <= format_version) return;
  throw NewerFormat(fmt::format("{} has format {}, and this cutriage reads up to format {}", name,
                                version, format_version));
}

}  // namespace cutriage::recording
