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
