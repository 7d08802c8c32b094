// Scenarios about CUDA graphs.

#include <cuda.h>

#include <string>

#include "gpu_job.h"

namespace {

template <typename Step>
cudaGraphExec_t captured(cudaStream_t stream, Step step) {
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  step();
  check(cudaStreamEndCapture(stream, &graph));
  check(cudaGraphInstantiateWithFlags(&executable, graph, 0));
  cuGraphDestroy(graph);
  return executable;
}

void order(cudaStream_t first, cudaStream_t then) {
  cudaEvent_t event = nullptr;
  check(cudaEventCreate(&event));
  check(cudaEventRecord(event, first));
  check(cudaStreamWaitEvent(then, event, 0));
}

void replay_and_wait(cudaGraphExec_t executable) {
  check(cudaGraphLaunch(executable, nullptr));
  check(cudaDeviceSynchronize());
}

void replay_a_capture() {
  cudaStream_t stream = new_stream();
  cudaStream_t side = new_stream();
  captured(stream, [&] { launch("never_replayed", stream); });
  cudaGraphExec_t executable = captured(stream, [&] {
    launch("embed", stream);
    order(stream, side);
    launch("scatter", side);
    order(side, stream);
    launch("embed", stream);
  });
  launch("afterwards", side);
  check(cudaGraphLaunch(executable, stream));
  replay_and_wait(executable);
}

void allocate_in_a_capture() {
  captured(new_stream(), [] { allocate(1); });
}

CUDA_KERNEL_NODE_PARAMS node_of(const std::string& name) {
  CUDA_KERNEL_NODE_PARAMS node{};
  cuLibraryGetKernel(&node.kern, nullptr, name.c_str());
  return node;
}

// Built node by node, as XLA does.
struct Graph {
  CUgraph handle = nullptr;
  CUgraphNode last = nullptr;

  explicit Graph(const std::string& kernel) {
    cuInit(0);
    cuGraphCreate(&handle, 0);
    add(kernel);
  }
  void add(const std::string& kernel) {
    const CUDA_KERNEL_NODE_PARAMS node = node_of(kernel);
    cuGraphAddKernelNode_v2(&last, handle, nullptr, 0, &node);
  }
  [[nodiscard]] CUgraphExec instantiate() const {
    CUgraphExec executable = nullptr;
    cuGraphInstantiateWithFlags(&executable, handle, 0);
    return executable;
  }
};

void replay_with_a_child() {
  Graph graph("embed");
  cuGraphAddChildGraphNode(&graph.last, graph.handle, nullptr, 0, Graph("scatter").handle);
  replay_and_wait(graph.instantiate());
}

void replay_after_many_updates() {
  CUgraphExec executable = Graph("embed").instantiate();
  const Graph replacement("scatter");
  for (int step = 0; step < 20000; ++step)
    cuGraphExecUpdate_v2(executable, replacement.handle, nullptr);
  replay_and_wait(executable);
}

void replay_with_a_new_node() {
  const Graph graph("embed");
  CUgraphExec executable = graph.instantiate();
  const CUDA_KERNEL_NODE_PARAMS node = node_of("scatter");
  cuGraphExecKernelNodeSetParams_v2(executable, graph.last, &node);
  replay_and_wait(executable);
}

void replay_with_a_condition() {
  Graph graph("scatter");
  CUgraphNodeParams condition{.type = CU_GRAPH_NODE_TYPE_CONDITIONAL};
  cuGraphAddNode_v2(&graph.last, graph.handle, nullptr, nullptr, 0, &condition);
  replay_and_wait(graph.instantiate());
}

void replay_many_kinds() {
  Graph graph("scatter");
  for (int kind = 0; kind < 300; ++kind) graph.add("layer_" + std::to_string(kind));
  replay_and_wait(graph.instantiate());
}

}  // namespace

Scenarios graph_jobs() {
  return {{"replay_a_capture", replay_a_capture},
          {"allocate_in_a_capture", allocate_in_a_capture},
          {"replay_with_a_child", replay_with_a_child},
          {"replay_after_many_updates", replay_after_many_updates},
          {"replay_with_a_new_node", replay_with_a_new_node},
          {"replay_with_a_condition", replay_with_a_condition},
          {"replay_many_kinds", replay_many_kinds}};
}
