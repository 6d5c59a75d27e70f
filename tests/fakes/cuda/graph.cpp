// The fake's graphs, under the names that driver 11.4 has. It takes only a chain of kernels.
#include "driver.h"

#include <cstring>
#include <deque>

struct CUgraphNode_st {
  void set(const CUDA_KERNEL_NODE_PARAMS_v1 &kernel) {
    function = kernel.func;
    groups = kernel.gridDimX;
    values.resize(parameter_count(function));
    for (size_t i = 0; i < values.size(); ++i) std::memcpy(&values[i], kernel.kernelParams[i], sizeof values[i]);
  }

  size_t index = 0;
  CUfunction function = nullptr;
  unsigned groups = 0;
  std::vector<uint64_t> values = {};
};
struct CUgraph_st {
  std::deque<CUgraphNode_st> nodes;
};
struct CUgraphExec_st : CUgraph_st {};

using Kernel = const CUDA_KERNEL_NODE_PARAMS_v1 *;
extern "C" {
CUresult add_node(CUgraphNode *, CUgraph, const CUgraphNode *, size_t, Kernel) __asm__("cuGraphAddKernelNode");
CUresult set_node(CUgraphNode, Kernel) __asm__("cuGraphKernelNodeSetParams");
CUresult set_executable_node(CUgraphExec, CUgraphNode, Kernel) __asm__("cuGraphExecKernelNodeSetParams");
}

CUresult cuGraphCreate(CUgraph *graph, unsigned /*flags*/) {
  return call("cuGraphCreate", a_context, [&] { return *graph = new CUgraph_st, 0; });
}
CUresult cuGraphDestroy(CUgraph graph) {
  return call("cuGraphDestroy", a_context, [&] { return delete graph, 0; });
}
CUresult add_node(CUgraphNode *node, CUgraph graph, const CUgraphNode *after, size_t count, Kernel kernel) {
  return call("cuGraphAddKernelNode", a_context, [&] {
    if (!graph->nodes.empty() && (count != 1 || *after != &graph->nodes.back())) std::abort();
    *node = &graph->nodes.emplace_back(CUgraphNode_st{graph->nodes.size()});
    return (*node)->set(*kernel), 0;
  });
}
CUresult set_node(CUgraphNode node, Kernel kernel) {
  return call("cuGraphKernelNodeSetParams", a_context, [&] { return node->set(*kernel), 0; });
}
CUresult cuGraphInstantiateWithFlags(CUgraphExec *executable, CUgraph graph, unsigned long long /*flags*/) {
  return call("cuGraphInstantiate", a_context, [&] { return *executable = new CUgraphExec_st{*graph}, 0; });
}
CUresult cuGraphExecDestroy(CUgraphExec executable) {
  return call("cuGraphExecDestroy", a_context, [&] { return delete executable, 0; });
}
CUresult set_executable_node(CUgraphExec executable, CUgraphNode node, Kernel kernel) {
  return call("cuGraphExecKernelNodeSetParams", a_context,
              [&] { return executable->nodes.at(node->index).set(*kernel), 0; });
}
CUresult cuGraphLaunch(CUgraphExec executable, CUstream stream) {
  return call("cuGraphLaunch", a_context, [&] {
    catch_up(stream);
    for (CUgraphNode_st &node : executable->nodes) {
      std::vector<void *> args;
      args.reserve(node.values.size());
      for (uint64_t &value : node.values) args.push_back(&value);
      if (const int result = run_kernel(node.function, node.groups, args.data()); result != 0) return result;
    }
    return 0;
  });
}
