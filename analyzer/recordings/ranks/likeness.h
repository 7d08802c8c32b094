// Keys that are equal for parts of a large job that failed in the same way.
#pragma once

#include <cstdint>
#include <string>

#include "analyzer/recordings/job_reader.h"

namespace cutriage::analyzer {

// `close` compares the wording of each line too. `rough` is for
// jobs in which no two ranks use quite the same words.
enum class Likeness : std::uint8_t { close, rough };

// The same for two parts of a job whose ranks, taken in order, left the same kind of evidence.
std::string likeness_of(const Evidence& part, Likeness likeness);

// The same for processes that crashed at one instruction, called from one line of Python.
std::string crash_sites_of(const RecordedFolder& folder);

}  // namespace cutriage::analyzer
