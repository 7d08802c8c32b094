#pragma once

#include "analyzer/model/report.h"
#include "analyzer/reports/document.h"

namespace cutriage::analyzer {

// What `cutriage dump PID` says.
Document dump_document(const Report& report, int pid);

}  // namespace cutriage::analyzer
