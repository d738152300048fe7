// Two LDS loads or stores of the same size and address register become one two-address instruction.

#include "combine/combine.h"
#include "mir/effects.h"
#include "target/encoding/opcodes.h"

#include <llvm/ADT/DenseMap.h>

namespace swell::combine {
namespace {

using enum target::Opcode;
using mir::Instruction;
using mir::Operand;
using target::Opcode;

struct Pairable {
  Opcode single;
  Opcode paired;
  Opcode strided;
  int32_t bytes;
};

constexpr Pairable pairables[] = {
    {ds_load_b32, ds_load_2addr_b32, ds_load_2addr_stride64_b32, 4},
    {ds_load_b64, ds_load_2addr_b64, ds_load_2addr_stride64_b64, 8},
    {ds_store_b32, ds_store_2addr_b32, ds_store_2addr_stride64_b32, 4},
    {ds_store_b64, ds_store_2addr_b64, ds_store_2addr_stride64_b64, 8},
};

/// How many accesses wait for a partner at a time, and for how many instructions.
constexpr size_t maxWaiting = 32;
constexpr size_t maxDistance = 256;
constexpr int32_t maxElementOffset = 255;
constexpr int32_t stride = 64;

class AccessPairer {
public:
  explicit AccessPairer(mir::Function& function) : function(function) {}

  bool run() {
    for (mir::Block& block : function.blocks)
      pairIn(block);
    if (renamed.empty())
      return changed;
    for (mir::Block& block : function.blocks) {
      for (Instruction* instruction : block.instructions) {
        for (Operand& source : instruction->sources()) {
          if (source.isValue() && source.payload < renamed.size() && renamed[source.payload].isPresent()) {
            source.offset += renamed[source.payload].offset;
            source.payload = renamed[source.payload].payload;
          }
        }
      }
    }
    return true;
  }

private:
  /// Room for an instruction, and for the sum that its address may need ahead of it.
  struct Slot {
    Instruction* sum = nullptr;
    Instruction* instruction = nullptr;
  };
  /// How a pair's offsets fit.
  struct Layout {
    Opcode opcode;
    int32_t base;
    int32_t unit;
  };

  static bool isStore(const Instruction& instruction) { return instruction.resultCount == 0; }
  static int32_t offsetOf(const Instruction& instruction) { return instruction.modifiers.immediate; }

  const Pairable* pairable(const Instruction& instruction) const {
    const Pairable* row = std::ranges::find(pairables, instruction.opcode, &Pairable::single);
    if (!instruction.isReal() || row == std::end(pairables) || instruction.ordered ||
        offsetOf(instruction) % row->bytes)
      return nullptr;
    return !isStore(instruction) || function.bankOf(instruction.source(1)) == mir::Bank::Vector ? row : nullptr;
  }

  void pairIn(mir::Block& block) {
    if (std::ranges::none_of(block.instructions, [&](const Instruction* each) { return pairable(*each); }))
      return;
    slots.clear();
    waiting.clear();
    sums.clear();
    for (Instruction* instruction : block.instructions) {
      slots.push_back({nullptr, instruction});
      const Pairable* row = pairable(*instruction);
      const bool paired = row && pairWithWaiting(*row);
      dropConflicting(*instruction);
      if (row && !paired) {
        if (waiting.size() == maxWaiting)
          waiting.erase(waiting.begin());
        waiting.push_back(slots.size() - 1);
      }
    }
    block.instructions.clear();
    for (const Slot& slot : slots)
      for (Instruction* instruction : {slot.sum, slot.instruction})
        if (instruction)
          block.instructions.push_back(instruction);
  }

  /// A second load moves up to the first, and a first store down to the second. So a waiting load is lost to any
  /// store to its object, since its partner's address is not known yet, and a waiting store to whatever may overlap it.
  void dropConflicting(const Instruction& instruction) {
    const mir::Effects effects = mir::effectsOf(instruction);
    if (effects.ordered || effects.barrier)
      return waiting.clear();
    if (!effects.readsMemory && !effects.writesMemory)
      return;
    llvm::erase_if(waiting, [&](size_t index) {
      const Instruction& earlier = *slots[index].instruction;
      return mayConflict(isStore(earlier) ? *earlier.footprint : earlier.footprint->anywhere(), *instruction.footprint);
    });
  }

  static std::optional<Layout> layOut(const Pairable& row, int32_t low, int32_t high, bool mayRebase) {
    const int32_t reach = (maxElementOffset + 1) * row.bytes;
    const auto holds = [&](const Layout& layout) {
      return (low - layout.base) % layout.unit == 0 && (high - low) % layout.unit == 0 &&
             (high - layout.base) / layout.unit <= maxElementOffset;
    };
    for (const Layout layout : {Layout{row.paired, 0, row.bytes}, Layout{row.strided, 0, row.bytes * stride},
                                Layout{row.paired, low - low % reach, row.bytes}})
      if ((mayRebase || layout.base == 0) && holds(layout))
        return layout;
    return std::nullopt;
  }

  /// Pairs the last instruction with the waiting access that is nearest in memory.
  bool pairWithWaiting(const Pairable& row) {
    const Instruction& second = *slots.back().instruction;
    size_t* best = nullptr;
    Layout bestLayout{};
    std::pair<bool, int32_t> bestCost;
    for (size_t& index : waiting) {
      const Instruction& first = *slots[index].instruction;
      if (first.opcode != second.opcode || !first.source(0).sameAs(second.source(0)) ||
          first.footprint->object != second.footprint->object || first.footprint->scopes != second.footprint->scopes ||
          slots.size() - index > maxDistance)
        continue;
      const auto [low, high] = std::minmax({offsetOf(first), offsetOf(second)});
      const std::optional<Layout> layout =
          layOut(row, low, high, function.subtarget.generation >= target::Generation::Gfx9);
      if (!layout || low == high)
        continue;
      const std::pair cost(layout->base != 0, high - low);
      if (!best || cost < bestCost)
        std::tie(best, bestLayout, bestCost) = std::tuple(&index, *layout, cost);
    }
    if (!best)
      return false;
    merge(*best, bestLayout);
    waiting.erase(best);
    return true;
  }

  Operand rebase(const Operand& address, int32_t base, size_t index) {
    if (base == 0)
      return address;
    auto& [sum, position] = sums[{address.payload * 32 + address.offset, base}];
    if (!sum) {
      const Operand result = function.newValue(mir::Bank::Vector);
      sum = function.create(v_add_nc_u32, {result}, {Operand::integer(base), address});
    } else if (position <= index) {
      return sum->result();
    } else {
      slots[position].sum = nullptr;
    }
    position = index;
    slots[index].sum = sum;
    return sum->result();
  }

  void merge(size_t firstIndex, const Layout& layout) {
    Instruction* low = std::exchange(slots[firstIndex].instruction, nullptr);
    Instruction* high = std::exchange(slots.back().instruction, nullptr);
    const Instruction& model = *low;
    if (offsetOf(*low) > offsetOf(*high))
      std::swap(low, high);
    const size_t index = isStore(*low) ? slots.size() - 1 : firstIndex;

    llvm::SmallVector<Operand, 4> sources{rebase(low->source(0), layout.base, index)};
    llvm::SmallVector<Operand, 1> results;
    if (isStore(*low)) {
      sources.append({low->source(1), high->source(1)});
    } else {
      const unsigned dwords = low->result().dwords;
      results.push_back(function.newValue(mir::Bank::Vector, 2 * dwords));
      renamed.resize(function.values.size());
      renamed[low->result().payload] = results[0].part(0, dwords);
      renamed[high->result().payload] = results[0].part(dwords, dwords);
    }
    if (model.implicitSources)
      sources.push_back(model.sources().back());
    Instruction* paired = slots[index].instruction = function.create(model, results, sources);
    paired->opcode = layout.opcode;
    paired->footprint = function.keep(low->footprint->hull(*high->footprint));
    paired->modifiers.immediate =
        (offsetOf(*low) - layout.base) / layout.unit | (offsetOf(*high) - layout.base) / layout.unit << 8;
    changed = true;
  }

  mir::Function& function;
  std::vector<Slot> slots;
  llvm::SmallVector<size_t, maxWaiting> waiting;
  llvm::DenseMap<std::pair<uint32_t, int32_t>, std::pair<Instruction*, size_t>> sums; ///< by address and base
  std::vector<Operand> renamed;                                                       ///< by value
  bool changed = false;
};

} // namespace

bool pairLocalAccesses(mir::Function& function) {
  return AccessPairer(function).run();
}

} // namespace swell::combine
