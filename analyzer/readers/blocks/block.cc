#include "analyzer/readers/blocks/block.h"

namespace cutriage::analyzer {

std::vector<BlockFormat> all_block_formats() {
  std::vector<BlockFormat> formats = frame_list_formats();
  formats.push_back(python_traceback_format());
  formats.push_back(nvidia_smi_format());
  return formats;
}

Event event_at(std::string kind, const Line& line) {
  constexpr std::size_t longest_quote = 2000;
  return {.kind = std::move(kind),
          .quotes = {{.text = std::string(trim(line.text).substr(0, longest_quote)),
                      .line = line.number}},
          .last_line = line.number};
}

}  // namespace cutriage::analyzer
