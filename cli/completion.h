// What can follow the words that a user has typed.
#pragma once

#include <string>

#include "cli/command.h"

namespace cutriage::cli {

// `words` follow the program's name, and the last is the one being typed. The answer's first line
// is one of these, with a tab after the first word:
//   job N         the words from the Nth, counted from 0, are another command's
//   KIND PREFIX   the shell lists files, folders, programs, groups or processes
//   words PREFIX  each further line is a word, and maybe a tab and its description
// PREFIX is the "--option=" that the last word starts with, or empty.
std::string completions(const Command& program, const Words& words);

}  // namespace cutriage::cli
