// A damaged file of a run folder is left out, and the rest is still read.
#pragma once

#include <stdexcept>
#include <string>
#include <vector>

#include "lib/recording/reader/process_reader.h"

namespace cutriage::analyzer {

// Turns an error of `read` into a note, and returns whether there was none.
template <typename Read>
bool or_note(std::vector<std::string>& notes, Read read) {
  try {
    read();
    return true;
  } catch (const recording::NewerFormat&) {
    throw;
  } catch (const std::runtime_error& error) {
    notes.push_back(std::string("Left out: ") + error.what() + ".");
    return false;
  }
}

}  // namespace cutriage::analyzer
