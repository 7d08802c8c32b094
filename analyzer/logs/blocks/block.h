// Readers of the parts of a log that span several lines: stacks and tables.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "analyzer/logs/lines/line.h"
#include "analyzer/model/evidence.h"

namespace cutriage::analyzer {

// Kinds of event that the readers themselves treat specially.
inline constexpr const char* loose_stack = "stack";
inline constexpr const char* python_error = "python_error";

inline constexpr std::size_t most_block_frames = 128;
inline constexpr std::size_t most_table_rows = 256;

class Block {
 public:
  virtual ~Block() = default;
  // False if the line is not part of the block. The first call gets the line that opened the block.
  virtual bool read(const Line& line) = 0;
  virtual std::vector<Event> close() = 0;
};

struct BlockFormat {
  std::string start;  // the pattern of a line that opens a block
  int longest_gap;    // how many foreign lines in a row may interrupt a block
  std::function<std::unique_ptr<Block>()> open;
};

std::vector<BlockFormat> frame_list_formats();
BlockFormat python_traceback_format();
BlockFormat nvidia_smi_format();
std::vector<BlockFormat> table_formats();
std::vector<BlockFormat> gpu_exception_formats();

std::vector<BlockFormat> all_block_formats();

// An event that quotes `line`.
Event event_at(std::string kind, const Line& line);

}  // namespace cutriage::analyzer
