// Writes one compilation unit: first the module's entries, which describe the source, and then for each function a
// tree of scopes, which refer to those entries and say where their code and their variables are.

#include "emit/debug/sections.h"

#include "emit/debug/dwarf.h"
#include "emit/debug/line_table.h"
#include "emit/debug/scopes.h"
#include "support/text.h"
#include "support/version.h"

#include <llvm/ADT/StringMap.h>

#include <algorithm>

namespace swell::emit {

using namespace llvm::dwarf;

namespace {

enum SectionKind : uint8_t { Abbreviations, Ranges, Locations, Lines, Frames, Entries, SectionCount };

constexpr std::string_view sectionNames[] = {".debug_abbrev", ".debug_ranges", ".debug_loc",
                                             ".debug_line",   ".debug_frame",  ".debug_info"};

struct Field {
  uint16_t name;
  Form form;
};

using Fields = llvm::SmallVector<Field, 8>;

Form formOf(ir::DebugAttribute::Kind kind) {
  constexpr Form forms[] = {DW_FORM_flag_present, DW_FORM_udata, DW_FORM_sdata,
                            DW_FORM_string,       DW_FORM_ref4,  DW_FORM_udata};
  return forms[unsigned(kind)];
}

/// Makes the offsets that follow in a list relative to `function`.
void putListBase(DwarfWriter& list, SymbolId function) {
  list.putWord(UINT64_MAX);
  list.putAddress(function);
}

void putListRange(DwarfWriter& list, uint64_t begin, uint64_t end) {
  list.putWord(std::array{begin, end});
}

class UnitWriter {
public:
  UnitWriter(const ir::Module& module, std::span<Definition, SectionCount> sections)
      : module(module), sections(sections), abbreviations(sections[Abbreviations]), ranges(sections[Ranges]),
        locations(sections[Locations]), out(sections[Entries]), children(module.debugEntries.size()),
        offsets(module.debugEntries.size()), variables(module.debugEntries.size()) {
    for (uint32_t entry = module.debugEntries.size(); --entry > 0;)
      children[module.debugEntries[entry].parent].push_back(entry);
    for (ir::SymbolId id : IndexRange<ir::SymbolId>{module.symbols.size()})
      if (const ir::Symbol& symbol = module.symbols[id]; symbol.isDefined && !ir::isSegment(symbol.space))
        variables[symbol.debugEntry] = SymbolId(id.index);
  }

  void write(std::span<const FunctionCode> functions) {
    out.putWithLength([&] {
      out.putWord(dwarfVersion);
      out.putOffset(sections[Abbreviations].symbol);
      out.put({sizeof(uint64_t)});
      putUnitEntry(functions);
      putSourceEntries();
      for (const FunctionCode& function : functions)
        if (function.location)
          putScope(function, findScopes(module, function), 0);
      out.put({0});
    });
    for (auto [position, entry] : references)
      out.setWord(position, offsets[entry]);
    abbreviations.put({0});
  }

private:
  void startEntry(unsigned tag, bool hasChildren, llvm::ArrayRef<Field> fields) {
    Definition shape;
    DwarfWriter layout(shape);
    layout.putUnsigned(tag);
    layout.put({hasChildren});
    for (Field field : fields) {
      layout.putUnsigned(field.name);
      layout.putUnsigned(field.form);
    }
    const auto [known, isNew] = abbreviationCodes.try_emplace(shape.bytes, abbreviationCodes.size() + 1);
    if (isNew) {
      abbreviations.putUnsigned(known->second);
      abbreviations.putBytes(shape.bytes);
      abbreviations.put({0, 0});
    }
    out.putUnsigned(known->second);
  }

  void putReference(uint32_t entry) {
    references.emplace_back(out.size(), entry);
    out.putWord(uint32_t(0));
  }

  /// The values of the `more` fields must follow.
  void startSourceEntry(uint32_t entry, bool hasChildren, llvm::ArrayRef<Field> more) {
    using enum ir::DebugAttribute::Kind;
    const ir::DebugEntry& source = module.debugEntries[entry];
    Fields fields;
    for (const ir::DebugAttribute& attribute : source.attributes)
      fields.push_back({attribute.name, formOf(attribute.kind)});
    llvm::append_range(fields, more);
    offsets[entry] = out.size();
    startEntry(source.tag, hasChildren, fields);
    for (const ir::DebugAttribute& attribute : source.attributes) {
      if (attribute.kind == Unsigned || attribute.kind == File)
        out.putUnsigned(attribute.value + (attribute.kind == File));
      else if (attribute.kind == Signed)
        out.putSigned(int64_t(attribute.value));
      else if (attribute.kind == Text)
        out.putText(attribute.text);
      else if (attribute.kind == Entry)
        putReference(attribute.value);
    }
  }

  void putUnitEntry(std::span<const FunctionCode> functions) {
    startSourceEntry(0, true,
                     {{DW_AT_producer, DW_FORM_string},
                      {DW_AT_low_pc, DW_FORM_addr},
                      {DW_AT_ranges, DW_FORM_sec_offset},
                      {DW_AT_stmt_list, DW_FORM_sec_offset}});
    out.putText(concat("swell ", version));
    out.putWord(uint64_t(0));
    out.putOffset(sections[Ranges].symbol);
    out.putOffset(sections[Lines].symbol);
    for (const FunctionCode& function : functions) {
      if (!function.lines.empty()) {
        putListBase(ranges, function.definition.symbol);
        putListRange(ranges, 0, function.definition.size);
      }
    }
    putListRange(ranges, 0, 0);
  }

  /// On the stack, entry 0 stands for the end of a list of children.
  void putSourceEntries() {
    for (std::vector<uint32_t> pending = children[0]; !pending.empty();) {
      const uint32_t entry = pending.back();
      pending.pop_back();
      if (!entry) {
        out.put({0});
        continue;
      }
      std::vector<uint32_t>& own = children[entry];
      startSourceEntry(entry, !own.empty(), variables[entry] ? Fields{{DW_AT_location, DW_FORM_exprloc}} : Fields());
      if (variables[entry]) {
        out.put({1 + sizeof(uint64_t), DW_OP_addr});
        out.putAddress(variables[entry]);
      }
      if (own.empty())
        continue;
      std::ranges::stable_sort(own, std::greater(), [&](uint32_t child) { return module.debugEntries[child].rank; });
      pending.push_back(0);
      llvm::append_range(pending, own);
    }
  }

  void putScope(const FunctionCode& function, std::span<const Scope> scopes, uint32_t index) {
    const Scope& scope = scopes[index];
    const unsigned tag = module.debugEntries[scope.entry].tag;
    const bool isCall = index && tag == DW_TAG_subprogram;
    const std::vector<uint32_t> parameters = parametersOf(scope.entry);
    const bool hasChildren = !parameters.empty() || !scope.variables.empty() || !scope.children.empty();
    Fields fields{{DW_AT_abstract_origin, DW_FORM_ref4}};
    if (index)
      fields.push_back({DW_AT_ranges, DW_FORM_sec_offset});
    else
      fields.append({{DW_AT_low_pc, DW_FORM_addr}, {DW_AT_high_pc, DW_FORM_udata}});
    if (isCall)
      fields.append(
          {{DW_AT_call_file, DW_FORM_udata}, {DW_AT_call_line, DW_FORM_udata}, {DW_AT_call_column, DW_FORM_udata}});
    startEntry(isCall ? unsigned(DW_TAG_inlined_subroutine) : tag, hasChildren, fields);

    putReference(scope.entry);
    putExtent(function, scope, index == 0);
    if (const ir::SourceLocation& call = module.locations[scope.inlinedAt]; isCall)
      for (uint32_t number : {call.file + 1, call.line, call.column})
        out.putUnsigned(number);

    // A debugger shows the arguments in this order.
    for (uint32_t parameter : parameters) {
      const auto known = std::ranges::find(scope.variables, parameter, &VariableLocations::entry);
      putVariable(function, known == scope.variables.end() ? VariableLocations{parameter} : **known);
    }
    for (const VariableLocations* variable : scope.variables)
      if (module.debugEntries[variable->entry].tag != DW_TAG_formal_parameter)
        putVariable(function, *variable);
    for (uint32_t child : scope.children)
      putScope(function, scopes, child);
    if (hasChildren)
      out.put({0});
  }

  std::vector<uint32_t> parametersOf(uint32_t entry) const {
    std::vector<uint32_t> parameters;
    for (uint32_t child : llvm::reverse(children[entry])) {
      if (module.debugEntries[child].tag != DW_TAG_formal_parameter)
        break;
      parameters.push_back(child);
    }
    return parameters;
  }

  void putExtent(const FunctionCode& function, const Scope& scope, bool isWhole) {
    if (isWhole) {
      out.putAddress(function.definition.symbol);
      out.putUnsigned(function.definition.size);
      return;
    }
    out.putOffset(sections[Ranges].symbol, ranges.size());
    putListBase(ranges, function.definition.symbol);
    for (auto [begin, end] : scope.ranges)
      putListRange(ranges, begin, end);
    putListRange(ranges, 0, 0);
  }

  void putVariable(const FunctionCode& function, const VariableLocations& variable) {
    const bool isFixed = variable.ranges.size() == 1 && variable.ranges[0].begin == 0 &&
                         variable.ranges[0].end == function.definition.size;
    Fields fields{{DW_AT_abstract_origin, DW_FORM_ref4}};
    if (!variable.ranges.empty())
      fields.push_back({DW_AT_location, isFixed ? DW_FORM_exprloc : DW_FORM_sec_offset});
    startEntry(module.debugEntries[variable.entry].tag, false, fields);
    putReference(variable.entry);
    if (isFixed)
      out.putBlock(variable.ranges[0].expression);
    if (isFixed || variable.ranges.empty())
      return;
    out.putOffset(sections[Locations].symbol, locations.size());
    putListBase(locations, function.definition.symbol);
    for (const VariableLocations::Range& range : variable.ranges) {
      putListRange(locations, range.begin, range.end);
      locations.putWord(uint16_t(range.expression.size()));
      locations.putBytes(range.expression);
    }
    putListRange(locations, 0, 0);
  }

  const ir::Module& module;
  std::span<const Definition, SectionCount> sections;
  DwarfWriter abbreviations, ranges, locations, out;
  llvm::StringMap<unsigned> abbreviationCodes;
  std::vector<std::pair<uint32_t, uint32_t>> references; ///< a position, and the entry whose offset belongs there
  // By entry.
  std::vector<std::vector<uint32_t>> children; ///< the last first
  std::vector<uint32_t> offsets;
  std::vector<SymbolId> variables;
};

void putCallFrames(Definition& section, std::span<const FunctionCode> functions) {
  DwarfWriter out(section);
  auto putRecord = [&](auto body) {
    out.putWithLength([&] {
      body();
      while (out.size() % sizeof(uint64_t))
        out.put({DW_CFA_nop});
    });
  };
  putRecord([&] {
    out.putWord(DW_CIE_ID);
    // No augmentation, the sizes of addresses and segments, and the units of code and data.
    out.put({dwarfVersion, 0, sizeof(uint64_t), 0, 4, 4, dwarfProgramCounter});
  });
  for (const FunctionCode& function : functions) {
    putRecord([&] {
      out.putOffset(section.symbol);
      out.putAddress(function.definition.symbol);
      out.putWord(function.definition.size);
      out.putBytes(function.callFrame);
    });
  }
}

} // namespace

bool hasDebugInformation(const ir::Module& module) {
  return module.debugEntries[0].tag && !module.files.empty();
}

std::vector<std::pair<std::string_view, Definition>>
describeSource(const ir::Module& module, std::span<const FunctionCode> functions, Program& program) {
  std::array<Definition, SectionCount> sections;
  for (auto [name, section] : llvm::zip(sectionNames, sections))
    section.symbol = program.symbols.add({.name = concat(".L", name), .omitted = true});
  UnitWriter(module, sections).write(functions);
  putLineTable(sections[Lines], module, functions);
  if (module.describesVariables)
    putCallFrames(sections[Frames], functions);

  std::vector<std::pair<std::string_view, Definition>> filled;
  for (auto [name, section] : llvm::zip(sectionNames, sections))
    if (section.size)
      filled.emplace_back(name, std::move(section));
  return filled;
}

} // namespace swell::emit
