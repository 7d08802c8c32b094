// What cutriage dump prints about a live process and its descendants.
#pragma once

#include "analyzer/model/report.h"
#include "analyzer/reports/document/document.h"

namespace cutriage::analyzer {

Document dump_document(const Report& report, int pid);

}  // namespace cutriage::analyzer
