// The strings of a report that may hold a job's words, and the masking of their secrets.
#pragma once

#include <functional>
#include <string>

#include "analyzer/model/report.h"

namespace cutriage::analyzer {

using TextVisitor = std::function<void(std::string&)>;

// Every string but the ids in text_walk.h, such as causes and signatures.
void for_each_text(Report& report, const TextVisitor& visit);

// The Judge does this to every report that it makes.
void mask_secrets(Report& report);

}  // namespace cutriage::analyzer
