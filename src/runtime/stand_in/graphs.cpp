// Graphs. An instantiated one is a list of operations.

#include "runtime/stand_in/runtime.h"

#include <llvm/ADT/DenseMap.h>

namespace swell::runtime {

namespace {

Executable instantiate(const Graph& graph) {
  llvm::DenseMap<const Node*, size_t> awaited;
  llvm::DenseMap<const Node*, std::vector<const Node*>> dependents;
  Executable order;
  for (const Node* node : graph.nodes) {
    awaited[node] = node->dependencies.size();
    for (const Node* dependency : node->dependencies)
      dependents[dependency].push_back(node);
    if (node->dependencies.empty())
      order.emplace_back(node, node->operation);
  }
  for (size_t index = 0; index < order.size(); ++index)
    for (const Node* node : dependents[order[index].first])
      if (--awaited[node] == 0)
        order.emplace_back(node, node->operation);
  require(order.size() == graph.nodes.size());
  return order;
}

Operation operationOf(Executable executable) {
  return {Operation::Kind::Graph, [executable = std::move(executable)] {
            for (const auto& [node, operation] : executable)
              operation.run();
          }};
}

Result add(Node** node, Graph* graph, Node* const* dependencies, size_t count,
           llvm::function_ref<Operation(Runtime&)> make) {
  return call([&](Runtime& runtime) {
    require(node && (dependencies || !count));
    *node = addNode(runtime, runtime.graphs[graph], {dependencies, count}, make(runtime));
  });
}

void replace(Operation& old, Operation operation) {
  require(old.kind == operation.kind);
  old = std::move(operation);
}

Operation& operationIn(Runtime& runtime, Executable* handle, const Node* node) {
  Executable& executable = runtime.executables[handle];
  auto found = std::ranges::find(executable, node, &Executable::value_type::first);
  require(found != executable.end());
  return found->second;
}

/// Without a place for the nodes, gives their number.
void list(std::span<Node* const> nodes, Node** place, size_t* count) {
  size_t room = at(count);
  *count = place ? std::min(room, nodes.size()) : nodes.size();
  for (size_t index = 0; place && index < room; ++index)
    place[index] = index < nodes.size() ? nodes[index] : nullptr;
}

} // namespace

Node* addNode(Runtime& runtime, Graph& graph, std::span<Node* const> dependencies, Operation operation) {
  for (const Node* dependency : dependencies)
    require(runtime.nodes[dependency].graph == &graph);
  return graph.nodes.emplace_back(
      runtime.nodes.add({std::move(operation), &graph, {dependencies.begin(), dependencies.end()}}));
}

SWELL_HIP Result hipGraphCreate(Graph** graph) {
  return call([&](Runtime& runtime) { at(graph) = runtime.graphs.add(); });
}

SWELL_HIP Result hipGraphDestroy(Graph* graph) {
  return call([&](Runtime& runtime) {
    for (const Node* node : runtime.graphs[graph].nodes)
      runtime.nodes.remove(node);
    runtime.graphs.remove(graph);
  });
}

SWELL_HIP Result hipGraphClone(Graph** clone, Graph* original) {
  return call([&](Runtime& runtime) {
    llvm::DenseMap<const Node*, Node*> copies;
    const std::vector<Node*>& nodes = runtime.graphs[original].nodes;
    at(clone) = runtime.graphs.add();
    for (const Node* node : nodes)
      copies[node] = addNode(runtime, **clone, {}, node->operation);
    for (const Node* node : nodes)
      for (const Node* dependency : node->dependencies)
        copies[node]->dependencies.push_back(copies[dependency]);
  });
}

SWELL_HIP Result hipGraphAddKernelNode(Node** node, Graph* graph, Node* const* after, size_t count,
                                       const KernelParameters* parameters) {
  return add(node, graph, after, count, [&](Runtime& runtime) { return launchOf(runtime, at(parameters)); });
}

SWELL_HIP Result hipGraphAddMemcpyNode(Node** node, Graph* graph, Node* const* after, size_t count,
                                       const CopyParameters* parameters) {
  return add(node, graph, after, count, [&](Runtime& runtime) { return copyOf(runtime, at(parameters)); });
}

SWELL_HIP Result hipGraphAddMemcpyNode1D(Node** node, Graph* graph, Node* const* after, size_t count, void* to,
                                         const void* from, size_t size) {
  return add(node, graph, after, count, [&](Runtime& runtime) { return copyOf(runtime, to, from, size); });
}

SWELL_HIP Result hipGraphAddMemsetNode(Node** node, Graph* graph, Node* const* after, size_t count,
                                       const FillParameters* parameters) {
  return add(node, graph, after, count, [&](Runtime& runtime) { return fillOf(runtime, at(parameters)); });
}

SWELL_HIP Result hipGraphAddHostNode(Node** node, Graph* graph, Node* const* after, size_t count,
                                     const HostParameters* parameters) {
  return add(node, graph, after, count, [&](Runtime&) {
    require(at(parameters).fn);
    return Operation{Operation::Kind::Host, [host = *parameters] { host.fn(host.userData); }};
  });
}

SWELL_HIP Result hipGraphAddEmptyNode(Node** node, Graph* graph, Node* const* after, size_t count) {
  return add(node, graph, after, count, [](Runtime&) { return Operation(); });
}

SWELL_HIP Result hipGraphAddChildGraphNode(Node** node, Graph* graph, Node* const* after, size_t count, Graph* child) {
  return add(node, graph, after, count,
             [&](Runtime& runtime) { return operationOf(instantiate(runtime.graphs[child])); });
}

SWELL_HIP Result hipGraphAddEventRecordNode(Node** node, Graph* graph, Node* const* after, size_t count, Event* event) {
  return add(node, graph, after, count, [&](Runtime& runtime) { return recordOf(runtime, event); });
}

SWELL_HIP Result hipGraphAddEventWaitNode(Node** node, Graph* graph, Node* const* after, size_t count) {
  return add(node, graph, after, count, [](Runtime&) { return Operation{Operation::Kind::WaitForEvent}; });
}

SWELL_HIP Result hipGraphAddDependencies(Graph* graph, Node* const* from, Node* const* to, size_t count) {
  return call([&](Runtime& runtime) {
    require((from && to) || !count);
    for (size_t index = 0; index < count; ++index) {
      require(runtime.nodes[from[index]].graph == graph && runtime.nodes[to[index]].graph == graph);
      to[index]->dependencies.push_back(from[index]);
    }
  });
}

SWELL_HIP Result hipGraphGetNodes(Graph* graph, Node** nodes, size_t* count) {
  return call([&](Runtime& runtime) { list(runtime.graphs[graph].nodes, nodes, count); });
}

SWELL_HIP Result hipGraphGetRootNodes(Graph* graph, Node** nodes, size_t* count) {
  return call([&](Runtime& runtime) {
    std::vector<Node*> roots = runtime.graphs[graph].nodes;
    std::erase_if(roots, [](const Node* node) { return !node->dependencies.empty(); });
    list(roots, nodes, count);
  });
}

SWELL_HIP Result hipGraphNodeGetDependencies(Node* node, Node** nodes, size_t* count) {
  return call([&](Runtime& runtime) { list(runtime.nodes[node].dependencies, nodes, count); });
}

SWELL_HIP Result hipGraphNodeGetType(Node* node, Operation::Kind* kind) {
  return call([&](Runtime& runtime) { at(kind) = runtime.nodes[node].operation.kind; });
}

SWELL_HIP Result hipGraphKernelNodeGetParams(Node* node, KernelParameters* parameters) {
  return call([&](Runtime& runtime) { at(parameters) = at(runtime.nodes[node].operation.parameters.get()); });
}

SWELL_HIP Result hipGraphKernelNodeSetParams(Node* node, const KernelParameters* parameters) {
  return call([&](Runtime& runtime) { replace(runtime.nodes[node].operation, launchOf(runtime, at(parameters))); });
}

SWELL_HIP Result hipGraphExecKernelNodeSetParams(Executable* executable, Node* node,
                                                 const KernelParameters* parameters) {
  return call(
      [&](Runtime& runtime) { replace(operationIn(runtime, executable, node), launchOf(runtime, at(parameters))); });
}

SWELL_HIP Result hipGraphInstantiate(Executable** executable, Graph* graph) {
  return call([&](Runtime& runtime) { at(executable) = runtime.executables.add(instantiate(runtime.graphs[graph])); });
}
SWELL_HIP_ALIAS(hipGraphInstantiateWithFlags, hipGraphInstantiate);

SWELL_HIP Result hipGraphExecUpdate(Executable* handle, Graph* graph, Node** faultyNode, int* topologyChanged) {
  constexpr int changed = 2;
  return call([&](Runtime& runtime) {
    Executable& executable = runtime.executables[handle];
    Executable updated = instantiate(runtime.graphs[graph]);
    auto kindOf = [](const auto& entry) { return entry.second.kind; };
    bool isAlike = std::ranges::equal(executable, updated, {}, kindOf, kindOf);
    at(faultyNode) = nullptr;
    at(topologyChanged) = isAlike ? 0 : changed;
    require(isAlike, Result::GraphExecUpdateFailure);
    for (size_t index = 0; index < updated.size(); ++index)
      executable[index].second = std::move(updated[index].second);
  });
}

SWELL_HIP Result hipGraphUpload(Executable* executable) {
  return call([&](Runtime& runtime) { require(runtime.executables.has(executable), Result::InvalidHandle); });
}

SWELL_HIP Result hipGraphLaunch(Executable* executable, Stream* stream) {
  return call([&](Runtime& runtime) { submit(runtime, stream, operationOf(runtime.executables[executable])); });
}
SWELL_HIP_ALIAS(hipGraphLaunch_spt, hipGraphLaunch);

SWELL_HIP Result hipGraphExecDestroy(Executable* executable) {
  return call([&](Runtime& runtime) { runtime.executables.remove(executable); });
}

} // namespace swell::runtime
