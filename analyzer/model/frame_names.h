// Short names for frames, as reports and signatures use them.
#pragma once

#include <string>
#include <string_view>

#include "analyzer/model/evidence.h"

namespace cutriage::analyzer {

// Without return type, parameters, template arguments, lambda numbers and clone suffixes.
std::string short_function(std::string_view function);

// The function; else module+offset; else the address.
std::string frame_label(const Frame& frame);

// file:line; else the module, unless the label already has it.
std::string frame_place(const Frame& frame);

// Whether the frame is in a notebook's cell, whose file a watched Jupyter kernel names In[N].
inline bool is_in_cell(const recording::Frame& frame) {
  return frame.python && frame.file.starts_with("In[");
}

}  // namespace cutriage::analyzer
