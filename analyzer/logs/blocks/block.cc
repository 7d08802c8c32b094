#include "analyzer/logs/blocks/block.h"

#include "lib/text/strings.h"

namespace cutriage::analyzer {

std::vector<BlockFormat> all_block_formats() {
  std::vector<BlockFormat> formats = frame_list_formats();
  formats.push_back(python_traceback_format());
  formats.push_back(nvidia_smi_format());
  for (BlockFormat& format : table_formats()) formats.push_back(std::move(format));
  for (BlockFormat& format : gpu_exception_formats()) formats.push_back(std::move(format));
  return formats;
}

Event event_at(std::string kind, const Line& line) {
  // The quote leaves out a progress bar that the text was glued to.
  const std::string_view prefix = line.logged.substr(0, line.logged.size() - line.text.size());
  const std::string_view text = trim(!contains(prefix, "%|") ? line.logged : line.text);
  std::string quote(text.size() <= longest_quote ? text : text.substr(0, longest_quote / 2));
  if (text.size() > longest_quote)
    quote.append(" ... ").append(text.substr(text.size() - (longest_quote / 2)));
  return {.kind = std::move(kind),
          .quotes = {{.text = std::move(quote), .line = line.number}},
          .span = {.first = line.index, .last = line.index}};
}

}  // namespace cutriage::analyzer
