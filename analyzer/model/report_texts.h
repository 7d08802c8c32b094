// The text in a report that came from a job. A new member of Report needs a line in the .cc file.
#pragma once

#include <functional>
#include <string>

#include "analyzer/model/report.h"

namespace cutriage::analyzer {

// Not ids, such as causes and signatures.
void for_each_text(Report& report, const std::function<void(std::string&)>& visit);

// Every report of the Judge has been through this.
void mask_secrets(Report& report);

}  // namespace cutriage::analyzer
