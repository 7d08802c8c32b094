// Finds the ranks that wait only for each other.
#pragma once

#include <set>
#include <vector>

#include "analyzer/verdict/hangs/wait_graph.h"

namespace cutriage::analyzer {

struct Circle {
  std::vector<int> ranks;  // ascending
  std::vector<const Operation*> operations;
};

// The strong components of the graph that no edge leaves, if the ranks in `odd` wait for nobody.
std::vector<Circle> find_circles(const WaitGraph& graph, const std::set<int>& odd);

}  // namespace cutriage::analyzer
