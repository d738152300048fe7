#include "function_text.h"

#include <algorithm>

namespace swell::fuzz {

void appendPart(std::string& text, Type type) {
  if (type.count > 1)
    append(text, "<", type.count, " x ", type.element(), ">");
  else if (type.kind == Type::Pointer)
    append(text, "ptr addrspace(", type.space, ")");
  else if (type.kind == Type::Integer)
    append(text, "i", type.bits);
  else
    text += type.kind == Type::BFloat ? "bfloat" : type.bits == 16 ? "half" : type.bits == 32 ? "float" : "double";
}

void appendPart(std::string& text, const Value& value) {
  append(text, value.type, " ", value.name);
}

FunctionText::Label FunctionText::newLabel() {
  blocks.emplace_back();
  return blocks.size() - 1;
}

std::string FunctionText::edgeTo(Label target) {
  blocks[target].edges.push_back({current, variables});
  return concat("label %b", target);
}

void FunctionText::start(Label label, size_t count, const std::vector<bool>& carried) {
  Block& block = blocks[label];
  current = label;
  order.push_back(label);
  temporaries.clear();
  variables.assign(block.edges[0].variables.begin(), block.edges[0].variables.begin() + count);
  for (size_t index = 0; index < count; ++index) {
    auto differs = [&](const Edge& edge) { return edge.variables[index].name != variables[index].name; };
    if ((index < carried.size() && carried[index]) || std::ranges::any_of(block.edges, differs)) {
      variables[index].name = newName();
      block.phis.emplace_back(index, variables[index]);
    }
  }
}

/// The phis of a block become the members of one structure. It may be reached through a flat pointer, which may itself
/// be kept in memory, and be read from a copy.
void FunctionText::movePhisToStack(check::Random& random) {
  constexpr unsigned maxStackBytes = 8192; // with the copies and several callers, still far below what scratch holds
  unsigned stackBytes = 0;
  for (Label label : order) {
    Block& block = blocks[label];
    const auto moved = std::ranges::stable_partition(
        block.phis, [&](const auto& phi) { return phi.second.type.bits % 8 != 0 && phi.second.type != i1; });
    if (moved.empty() || random.oneIn(8) || stackBytes > maxStackBytes)
      continue;
    for (const auto& [variable, phi] : moved)
      stackBytes += std::bit_ceil(phi.type.bytes());
    std::string structure;
    for (const auto& [variable, phi] : moved)
      append(structure, structure.empty() ? "{" : ", ", phi.type);
    structure += "}";

    const std::string slot = newName();
    const std::string copy = newName();
    std::string prologue = concat("  ", slot, " = alloca ", structure, ", addrspace(5)\n  ", copy, " = alloca ",
                                  structure, ", addrspace(5)\n");
    Value written{privatePointer, slot};
    if (random.oneIn(2)) {
      const std::string flat = newName();
      const std::string holder = newName();
      append(prologue, "  ", flat, " = addrspacecast ", written, " to ptr\n  ", holder,
             " = alloca ptr, addrspace(5)\n  store ptr ", flat, ", ptr addrspace(5) ", holder, "\n");
      written = {flatPointer, newName()};
      append(prologue, "  ", written.name, " = load ptr, ptr addrspace(5) ", holder, "\n");
    }
    blocks[0].body.insert(0, prologue);

    auto member = [&](std::string& text, const Value& base, size_t index) {
      Value address{base.type, newName()};
      append(text, "  ", address.name, " = getelementptr inbounds ", structure, ", ", base, ", i32 0, i32 ", index,
             "\n");
      return address;
    };
    std::string loads;
    Value read = written;
    if (random.oneIn(4)) {
      read = {privatePointer, copy};
      append(loads, "  call void @llvm.memcpy(", read, ", ", written, ", i64 ptrtoint (ptr getelementptr (", structure,
             ", ptr null, i32 1) to i64), i1 false)\n");
    }
    for (size_t index = 0; index < moved.size(); ++index) {
      const auto& [variable, phi] = moved[index];
      for (const Edge& edge : block.edges) {
        std::string store;
        const Value address = member(store, written, index);
        append(store, "  store ", phi.type, " ", edge.variables[variable].name, ", ", address, "\n");
        std::string& body = blocks[edge.from].body;
        body.insert(body.rfind('\n', body.size() - 2) + 1, store);
      }
      const Value address = member(loads, read, index);
      append(loads, "  ", phi.name, " = load ", phi.type, ", ", address, "\n");
    }
    block.body.insert(0, loads);
    block.phis.erase(moved.begin(), moved.end());
  }
}

std::string FunctionText::text() const {
  std::string text;
  for (Label label : order) {
    const Block& block = blocks[label];
    append(text, "b", label, ":\n");
    for (const auto& [variable, phi] : block.phis) {
      append(text, "  ", phi.name, " = phi ", phi.type);
      for (const Edge& edge : block.edges)
        append(text, &edge == block.edges.data() ? " [" : ", [", edge.variables[variable].name, ", %b", edge.from, "]");
      text += "\n";
    }
    text += block.body;
  }
  return text;
}

} // namespace swell::fuzz
