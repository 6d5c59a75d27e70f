#include "backend.h"

// The toolkit's header gives these names to versions that need driver 12.0.
extern "C" {
CUresult add_kernel_node(CUgraphNode *, CUgraph, const CUgraphNode *, size_t,
                         const CUDA_KERNEL_NODE_PARAMS_v1 *) __asm__("cuGraphAddKernelNode");
CUresult set_node(CUgraphNode, const CUDA_KERNEL_NODE_PARAMS_v1 *) __asm__("cuGraphKernelNodeSetParams");
CUresult set_executable_node(CUgraphExec, CUgraphNode,
                             const CUDA_KERNEL_NODE_PARAMS_v1 *) __asm__("cuGraphExecKernelNodeSetParams");
}

namespace berth::cuda {

Recording::Recording(Queue &queue) : queue_(queue) {
  const Context::Scope scope(queue.context);
  CUgraph created = nullptr;
  check(cuGraphCreate(&created, 0), "cuGraphCreate");
  graph_ = queue.context.own(created, cuGraphDestroy);
}

void Recording::set_launch(uint32_t index, Program &program, const berth_launch &launch) {
  const auto [x, y, z] = launch.groups;
  const auto [threads_x, threads_y, threads_z] = program.group;
  const CUDA_KERNEL_NODE_PARAMS_v1 kernel{
      program.function, x, y, z, threads_x, threads_y, threads_z, 0, queue_.parameters.pack(launch), nullptr};
  const Context::Scope scope(queue_.context);
  if (executable_.get() != nullptr)
    return check(set_executable_node(executable_.get(), nodes_.at(index), &kernel), "cuGraphExecKernelNodeSetParams");
  if (index < nodes_.size()) return check(set_node(nodes_[index], &kernel), "cuGraphKernelNodeSetParams");
  CUgraphNode node = nullptr;
  check(add_kernel_node(&node, graph_.get(), index != 0 ? &nodes_.back() : nullptr, index != 0 ? 1 : 0, &kernel),
        "cuGraphAddKernelNode");
  nodes_.push_back(node);
}

void Recording::replay() {
  const Context::Scope scope(queue_.context);
  if (CUgraphExec made = nullptr; executable_.get() == nullptr) {
    check(cuGraphInstantiateWithFlags(&made, graph_.get(), 0), "cuGraphInstantiateWithFlags");
    executable_ = queue_.context.own(made, cuGraphExecDestroy);
  }
  check(cuGraphLaunch(executable_.get(), queue_.stream.get()), "cuGraphLaunch");
}

} // namespace berth::cuda
