// Finds the option that sets how many samples one GPU takes at a time.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "analyzer/edit/shell_script.h"

namespace cutriage::analyzer {

struct BatchOption {
  std::string name;  // as typed: "--batch-size", "data.batch_size", "BATCH_SIZE"
  std::uint64_t size = 0;
  Words words;  // that give the size, as typed
};

// Also looks in the script of sh -c. An option that names no phase, such as --batch-size, serves
// both. None for a global batch, and none if two options are as likely.
std::optional<BatchOption> batch_option_of(const std::vector<std::string>& command,
                                           bool for_evaluation);

// The option as the user would type it with another size: "--batch-size 40", "data.batch_size=40".
Words with_batch_size(const BatchOption& option, std::uint64_t size);

}  // namespace cutriage::analyzer
