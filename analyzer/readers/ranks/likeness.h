#pragma once

#include <cstdint>
#include <string>

#include "analyzer/evidence/evidence.h"

namespace cutriage::analyzer {

// A close likeness goes by the wording of each line and by the top of each stack. A rough one is
// for jobs in which no two ranks use quite the same words.
enum class Likeness : std::uint8_t { close, rough };

// The same for two parts of a job whose ranks, taken in order, left the same kind of evidence.
std::string likeness_of(const Evidence& part, Likeness likeness);

}  // namespace cutriage::analyzer
