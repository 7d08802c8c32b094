// The tree of stacks as text.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "analyzer/model/stack_tree.h"

namespace cutriage::analyzer {

// Who is on each branch, and below that its innermost frames. Empty for a lone thread, of
// which it says no more than a stack.
std::vector<std::string> tree_lines(const StackTree& tree, std::size_t width,
                                    std::size_t most_branches = 7);

}  // namespace cutriage::analyzer
