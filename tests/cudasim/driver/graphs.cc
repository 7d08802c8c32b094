// The simulated driver's graphs. An executable graph is a copy of the graph that it was made from.

#include <algorithm>

#include "calls.h"
#include "driver/modules.h"
#include "driver/streams.h"
#include "driver/work.h"

using cudasim::add_node;
using cudasim::enter;
using cudasim::fail;
using cudasim::graph_work;
using cudasim::kernel_work;
using cudasim::Work;

struct CUgraphExec_st {
  Work work;
};

namespace {

CUresult replace_node(CUgraphExec executable, CUgraphNode node, Work work) {
  for (const auto& copy : executable->work.child->nodes) {
    if (copy->original != node) continue;
    copy->work = std::move(work);
    return CUDA_SUCCESS;
  }
  return fail("cuGraphExecNodeSetParams", CUDA_ERROR_INVALID_VALUE);
}

Work work_of(const CUgraphNodeParams& what) {
  if (what.type == CU_GRAPH_NODE_TYPE_GRAPH) return graph_work(*what.graph.graph);
  if (what.type != CU_GRAPH_NODE_TYPE_KERNEL) return {.type = what.type};
  return kernel_work({.func = what.kernel.func, .kern = what.kernel.kern});
}

}  // namespace

Work cudasim::kernel_work(CUDA_KERNEL_NODE_PARAMS kernel) {
  kernel.func =
      kernel_at(kernel.func != nullptr ? kernel.func : static_cast<void*>(kernel.kern)).function;
  return {.type = CU_GRAPH_NODE_TYPE_KERNEL, .kernel = kernel};
}

Work cudasim::graph_work(const CUgraph_st& graph) {
  auto copy = std::make_shared<CUgraph_st>();
  for (const auto& node : graph.nodes) add_node(copy.get(), node->work)->original = node.get();
  return {.type = CU_GRAPH_NODE_TYPE_GRAPH, .child = copy};
}

CUgraphNode cudasim::add_node(CUgraph graph, Work work) {
  auto& node = graph->nodes.emplace_back(std::make_unique<CUgraphNode_st>());
  node->work = std::move(work);
  return node.get();
}

CUresult cuGraphCreate(CUgraph* graph, unsigned /*flags*/) {
  *graph = new CUgraph_st;
  return CUDA_SUCCESS;
}

CUresult cuGraphClone(CUgraph* clone, CUgraph graph) {
  *clone = new CUgraph_st(std::move(*graph_work(*graph).child));
  return CUDA_SUCCESS;
}

CUresult cuGraphDestroy(CUgraph graph) {
  delete graph;
  return CUDA_SUCCESS;
}

CUresult cuGraphAddKernelNode_v2(CUgraphNode* node, CUgraph graph, const CUgraphNode* /*after*/,
                                 std::size_t /*count*/, const CUDA_KERNEL_NODE_PARAMS* kernel) {
  *node = add_node(graph, kernel_work(*kernel));
  return CUDA_SUCCESS;
}

CUresult cuGraphAddChildGraphNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* /*after*/,
                                  std::size_t /*count*/, CUgraph child) {
  *node = add_node(graph, graph_work(*child));
  return CUDA_SUCCESS;
}

CUresult cuGraphAddEmptyNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* /*after*/,
                             std::size_t /*count*/) {
  *node = add_node(graph, {});
  return CUDA_SUCCESS;
}

CUresult cuGraphAddNode_v2(CUgraphNode* node, CUgraph graph, const CUgraphNode* /*after*/,
                           const CUgraphEdgeData* /*edges*/, std::size_t /*count*/,
                           CUgraphNodeParams* what) {
  *node = add_node(graph, work_of(*what));
  return CUDA_SUCCESS;
}

CUresult cuGraphGetNodes(CUgraph graph, CUgraphNode* nodes, std::size_t* count) {
  *count = nodes != nullptr ? std::min(*count, graph->nodes.size()) : graph->nodes.size();
  for (std::size_t i = 0; nodes != nullptr && i < *count; ++i) nodes[i] = graph->nodes[i].get();
  return enter("cuGraphGetNodes");
}

CUresult cuGraphNodeGetType(CUgraphNode node, CUgraphNodeType* type) {
  *type = node->work.type;
  return CUDA_SUCCESS;
}

CUresult cuGraphKernelNodeGetParams_v2(CUgraphNode node, CUDA_KERNEL_NODE_PARAMS* kernel) {
  *kernel = node->work.kernel;
  return kernel->func != nullptr ? CUDA_SUCCESS
                                 : fail("cuGraphKernelNodeGetParams", CUDA_ERROR_INVALID_VALUE);
}

CUresult cuGraphChildGraphNodeGetGraph(CUgraphNode node, CUgraph* child) {
  *child = node->work.child.get();
  return *child != nullptr ? CUDA_SUCCESS
                           : fail("cuGraphChildGraphNodeGetGraph", CUDA_ERROR_INVALID_VALUE);
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec* executable, CUgraph graph,
                                     unsigned long long /*flags*/) {
  if (const CUresult fault = enter("cuGraphInstantiate")) return fault;
  *executable = new CUgraphExec_st{graph_work(*graph)};
  return CUDA_SUCCESS;
}

CUresult cuGraphExecUpdate_v2(CUgraphExec executable, CUgraph graph,
                              CUgraphExecUpdateResultInfo* /*result*/) {
  executable->work = graph_work(*graph);
  return CUDA_SUCCESS;
}

CUresult cuGraphExecKernelNodeSetParams_v2(CUgraphExec executable, CUgraphNode node,
                                           const CUDA_KERNEL_NODE_PARAMS* kernel) {
  return replace_node(executable, node, kernel_work(*kernel));
}

CUresult cuGraphExecChildGraphNodeSetParams(CUgraphExec executable, CUgraphNode node,
                                            CUgraph child) {
  return replace_node(executable, node, graph_work(*child));
}

CUresult cuGraphExecNodeSetParams(CUgraphExec executable, CUgraphNode node,
                                  CUgraphNodeParams* what) {
  return replace_node(executable, node, work_of(*what));
}

CUresult cuGraphExecDestroy(CUgraphExec executable) {
  delete executable;
  return CUDA_SUCCESS;
}

CUresult cuGraphLaunch(CUgraphExec executable, CUstream stream) {
  return cudasim::submit("cuGraphLaunch", stream, executable->work);
}
