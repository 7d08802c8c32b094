// What is put on a stream, and runs later or goes into a graph.
#pragma once

#include <cuda.h>

#include <functional>
#include <memory>
#include <vector>

namespace cudasim {

struct Work {
  CUgraphNodeType type = CU_GRAPH_NODE_TYPE_EMPTY;
  CUDA_KERNEL_NODE_PARAMS kernel{};
  std::function<void()> task;  // of a copy, a memset or a host function
  std::shared_ptr<CUgraph_st> child;
};

Work kernel_work(CUDA_KERNEL_NODE_PARAMS kernel);
Work graph_work(const CUgraph_st& graph);
CUgraphNode add_node(CUgraph graph, Work work);

}  // namespace cudasim

struct CUgraphNode_st {
  cudasim::Work work;
  const CUgraphNode_st* original = this;  // by which an executable graph knows its copy
};

// Nodes run in the order in which they were added, which keeps every dependency.
struct CUgraph_st {
  std::vector<std::unique_ptr<CUgraphNode_st>> nodes;
};
