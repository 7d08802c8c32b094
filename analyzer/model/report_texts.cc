#include "analyzer/model/report_texts.h"

#include "analyzer/model/text_walk.h"
#include "lib/secrets/secrets.h"

namespace cutriage::analyzer {

void for_each_text(Report& report, const TextVisitor& visit) { walk_texts(report, visit); }

void mask_secrets(Report& report) {
  for (Process& process : report.processes)
    process.command = secrets::masked_words(std::move(process.command));
  std::vector<std::string>& command = report.metadata.command;
  command = secrets::masked_words(std::move(command));
  report.prove_it = secrets::masked_words(std::move(report.prove_it));
  for_each_text(report, [](std::string& text) { text = secrets::masked(std::move(text)); });
}

}  // namespace cutriage::analyzer
