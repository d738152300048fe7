#pragma once

#include "ir/debug_info.h"
#include "ir/instruction.h"
#include "ir/signature.h"
#include "target/isa/subtarget.h"

#include <llvm/ADT/SmallVector.h>
#include <llvm/Support/Allocator.h>

#include <array>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace swell::ir {

class DominatorTree;
class LoopForest;
struct Module;

/// What happens to denormal numbers. `positive-zero` counts as `Flush`.
enum class Denormals : uint8_t { Keep, Flush, Dynamic };

struct DenormalMode {
  Denormals input = Denormals::Keep;
  Denormals output = Denormals::Keep;

  bool flushes() const { return input == Denormals::Flush && output == Denormals::Flush; }
  bool isDynamic() const { return input == Denormals::Dynamic || output == Denormals::Dynamic; }
  bool operator==(const DenormalMode&) const = default;
};

/// The floating-point mode that a function runs in.
struct FloatMode {
  DenormalMode f32;
  DenormalMode f16f64;
  bool ieee = true;
  bool dx10Clamp = true;
  bool strict = false; ///< `strictfp`: the function may change the mode

  DenormalMode denormals(Type type) const { return type.element() == ir::f32 || type.element() == bf16 ? f32 : f16f64; }
};

/// A fixed piece of the function's private memory.
struct StackSlot {
  uint32_t bytes = 0; ///< 0 once the slot has moved to registers
  uint32_t alignment = 1;
};

/// A block's edges. A block appears in a list once for each edge, which only a switch makes more than once.
struct BlockData {
  llvm::SmallVector<Block, 2> predecessors;
  llvm::SmallVector<Block, 2> successors;
  Value first;
  Value last;
  bool divergentLoop = false; ///< a loop header whose lanes may leave in different iterations
  uint16_t unrollCount = 0;   ///< what a pragma asks of this header's loop: 0 nothing, 1 no unrolling, or `unrollFully`

  static constexpr uint16_t unrollFully = UINT16_MAX;
};

/// How much is settled about a function. Each form implies those before it.
enum class Form : uint8_t {
  Any,
  Shaped,     ///< as `opt::shapeControlFlow` describes
  Divergent,  ///< the divergence of values and loops is known
  LoopClosed, ///< values leave divergent loops only through phis
};

/// What has been worked out about a function. Passes ask through `dominatorsOf`, `loopsOf` and `analyzeDivergence`,
/// and `opt::Pass` forgets what a pass may have made untrue.
struct Analyses {
  Form form = Form::Any;
  std::shared_ptr<const DominatorTree> dominators;
  std::shared_ptr<const LoopForest> loops;
};

/// A function in SSA form. References to instructions and spans of operands stay valid as it grows; references to
/// blocks do not.
///
/// There are no use lists. `replace` leaves a forwarding entry, which reading an operand follows.
class Function {
public:
  const Module* module = nullptr;
  SymbolId symbol;
  Signature signature;
  target::Subtarget subtarget;
  target::FunctionAbi abi;
  FloatMode floatMode;
  std::vector<StackSlot> stackSlots;
  std::vector<Signature> callSignatures;
  std::vector<InlineAsm> inlineAsms;
  std::vector<KernelArgument> kernelArguments;
  /// LLVM's string attributes, and those that guide an optimiser, such as `noinline`, with empty values.
  std::vector<std::pair<std::string, std::string>> attributes;
  std::array<uint32_t, 3> requiredWorkgroupSize{}; ///< zeros if there is none
  std::array<uint32_t, 3> workgroupSizeHint{};
  std::string vectorTypeHint;
  uint32_t minFlatWorkgroupSize = 1;
  uint32_t maxFlatWorkgroupSize = 1024;
  uint32_t location = 0; ///< of the definition, in `Module::locations`
  std::vector<SourceVariable> variables;
  mutable Analyses analyses;

  const std::string& name() const;
  bool isKernel() const { return signature.convention == CallingConvention::Kernel; }
  std::optional<std::string_view> attribute(std::string_view key) const;
  /// The number at `position` in an attribute such as "2,4", if there is one.
  std::optional<uint32_t> numberAttribute(std::string_view key, unsigned position = 0) const;

  // Values.

  Instruction& operator[](Value value) { return at(value); }
  const Instruction& operator[](Value value) const { return at(value); }
  Op op(Value value) const { return at(value).op; }
  Type type(Value value) const { return at(value).type; }
  /// The size of a table with an entry for each value.
  uint32_t valueCount() const { return uint32_t(values.size()); }

  Value operand(Value user, unsigned index) const { return resolve(at(user).operands[index]); }
  std::span<const Value> operands(Value user) const {
    const Instruction& instruction = at(user);
    const std::span<Value> operands(instruction.operands, instruction.count);
    for (Value& operand : operands)
      if (op(operand) == Op::Replaced) [[unlikely]]
        operand = followReplacements(operand);
    return operands;
  }
  /// What stands for `value` now, after any replacements.
  Value resolve(Value value) const { return at(value).op == Op::Replaced ? followReplacements(value) : value; }

  /// `bits` is cut to the type, which has at most 64 bits.
  Value constant(Type type, uint64_t bits);
  Value undef(Type type);
  bool isConstant(Value value) const { return op(value) == Op::Constant; }
  bool isConstant(Value value, uint64_t bits) const {
    return isConstant(value) && at(value).immediate == (bits & lowBitMask(type(value).bits()));
  }
  /// The bits of a constant, zero-extended.
  std::optional<uint64_t> constantBits(Value value) const {
    return isConstant(value) ? std::optional(at(value).immediate) : std::nullopt;
  }
  /// The value of a constant, sign-extended.
  std::optional<int64_t> signedConstant(Value value) const {
    return isConstant(value) ? std::optional(signExtend(at(value).immediate, type(value).bits())) : std::nullopt;
  }

  // Changing instructions. New ones normally come from a `Builder`.

  /// A copy of `prototype` with these operands, in no block yet.
  Value create(const Instruction& prototype, std::span<const Value> operands);
  /// Puts `value` into `block` ahead of `before`, or at the end if that is none. It leaves any block that it was in.
  void insert(Value value, Block block, Value before = {});
  void remove(Value value);
  /// Removes `value`, and makes all its users use `replacement`.
  void replace(Value value, Value replacement);
  void setOperand(Value user, unsigned index, Value operand) { at(user).operands[index] = operand; }
  void setOperands(Value user, std::span<const Value> operands);
  /// Amortised constant time.
  void addOperand(Value user, Value operand);

  // Blocks.

  /// Walks a block. The loop's body may remove or replace any instruction; those that it inserts next to the
  /// current one are not visited.
  template <bool forward>
  class InstructionRange {
  public:
    InstructionRange(const Function& function, Value first) : function(&function) { moveTo(first); }
    InstructionRange begin() const { return *this; }
    std::nullptr_t end() const { return nullptr; }
    bool operator!=(std::nullptr_t) const { return bool(current); }
    Value operator*() const { return current; }
    void operator++() { moveTo(following); }

  private:
    Value step(Value value) const { return forward ? function->next(value) : function->previous(value); }
    void moveTo(Value value) {
      while (value && !(*function)[value].block)
        value = step(value);
      current = value;
      following = value ? step(value) : value;
    }

    const Function* function;
    Value current;
    Value following;
  };

  /// The blocks by number, as many as there were when the walk began.
  struct BlockRange {
    uint32_t index;
    uint32_t count;
    BlockRange begin() const { return *this; }
    std::nullptr_t end() const { return nullptr; }
    bool operator!=(std::nullptr_t) const { return index != count; }
    Block operator*() const { return Block(index); }
    void operator++() { ++index; }
  };

  BlockData& operator[](Block block) { return blockData[block]; }
  const BlockData& operator[](Block block) const { return blockData[block]; }
  static constexpr Block entry() { return Block(0); }
  uint32_t blockCount() const { return blockData.size(); }
  BlockRange blocks() const { return {0, blockCount()}; }
  InstructionRange<true> instructions(Block block) const { return {*this, blockData[block].first}; }
  InstructionRange<false> reversedInstructions(Block block) const { return {*this, blockData[block].last}; }
  Value next(Value value) const { return at(value).next; }
  Value previous(Value value) const { return at(value).previous; }
  Value terminator(Block block) const { return blockData[block].last; }
  Value firstNonPhi(Block block) const;
  llvm::SmallVector<Value, 8> phis(Block block) const;

  Block addBlock() { return blockData.add({}); }
  /// Appends to both lists. The phis of `to` then need one more operand.
  void addEdge(Block from, Block to);
  /// The position of the first edge from `predecessor`, which is also that of its phi operands.
  unsigned predecessorIndex(Block block, Block predecessor) const;
  /// Drops an entry of the predecessor list with its phi operands, by moving the last into its place.
  void removePredecessor(Block block, unsigned index);
  /// Moves `first`, all after it and the successors to a new block. The old one is left without a terminator.
  Block splitBlock(Value first);
  /// Puts a new block on the edge to successor `index` of `from`.
  Block splitEdge(Block from, unsigned index);
  /// Makes `order[n]` block n. Blocks that are left out must be unreachable, and are deleted.
  void reorderBlocks(std::span<const Block> order);
  /// Renumbers the values in the order of the blocks, and frees those that are in none.
  void compact();
  /// Frees all values and blocks, so that the next function can use their memory.
  void discardBody();

private:
  Instruction& at(Value value) const { return *values[value.index]; }
  Value followReplacements(Value value) const;
  Value* allocateOperands(size_t count);
  Value intern(Op op, Type type, uint64_t bits);

  llvm::BumpPtrAllocatorImpl<llvm::MallocAllocator, 16 << 10> arena; ///< of instructions and their operands
  llvm::SmallVector<Instruction*, 0> values;
  std::vector<Value> constantTable; ///< open addressing
  uint32_t constantCount = 0;
  IndexMap<Block, BlockData> blockData;
};

/// The reachable blocks, each before those that it dominates.
std::vector<Block> reversePostOrder(const Function& function);

/// Removes the instructions that no side effect depends on, cycles of phis included.
void removeDeadCode(Function& function);

/// How many operands name each value.
IndexMap<Value, uint32_t> countUses(const Function& function);

} // namespace swell::ir
