#include "analyzer/reports/document.h"
#include "analyzer/reports/reports.h"
#include "analyzer/reports/stack_text.h"

namespace cutriage::analyzer {
namespace {

Document document_of(const Report& report) {
  if (report.diagnoses.empty()) return {"No failure found", {List{report.notes}}};
  const Diagnosis& best = report.diagnoses.front();
  Code evidence;
  for (const Quote& quote : best.evidence) evidence.lines.push_back(quote.text);
  return {
      best.summary,
      {Properties{{{"Cause", best.cause}, {"Confidence", std::string(name_of(best.confidence))}}},
       List{best.fixes, true}, Code{stack_lines(best.stack, 100)}, evidence, List{report.notes}}};
}

}  // namespace

std::string render_markdown(const Report& report) { return render_markdown(document_of(report)); }
std::string render_html(const Report& report) { return render_html(document_of(report)); }

}  // namespace cutriage::analyzer
