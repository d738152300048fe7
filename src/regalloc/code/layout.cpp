// Threads jumps through empty blocks, drops what cannot be reached, and writes the branches so that the next block
// needs none. The order of the blocks stays.

#include "regalloc/code/layout.h"

#include "target/encoding/opcodes.h"
#include "target/isa/opcode_info.h"

namespace swell::regalloc {

using namespace mir;
using target::Opcode;

namespace {

/// Lets each edge pass over the empty blocks that only lead on.
void threadJumps(Code& code) {
  IndexMap<BlockId, BlockId> destinations(code.blocks.size());
  for (uint32_t index = code.blocks.size(); index-- > 0;) {
    BlockId id(index);
    const CodeBlock& block = code.blocks[id];
    destinations[id] = id;
    if (block.instructions.empty() && block.successors.size() == 1)
      destinations[id] = block.successors[0] > id ? destinations[block.successors[0]] : block.successors[0];
  }
  for (CodeBlock& block : code.blocks) {
    for (BlockId& successor : block.successors)
      successor = destinations[successor];
    if (block.successors.size() == 2 && block.successors[0] == block.successors[1])
      block.successors.pop_back();
  }
}

/// The new number of each block that can be reached.
IndexMap<BlockId, BlockId> numberReachable(const Code& code) {
  IndexMap<BlockId, BlockId> numbers(code.blocks.size());
  std::vector<BlockId> pending{BlockId(0)};
  while (!pending.empty()) {
    BlockId id = pending.back();
    pending.pop_back();
    if (!std::exchange(numbers[id], id))
      llvm::append_range(pending, code.blocks[id].successors);
  }
  uint32_t count = 0;
  for (BlockId& number : numbers)
    if (number)
      number = BlockId(count++);
  return numbers;
}

void addBranch(CodeBlock& block, Opcode opcode, BlockId target, uint32_t location) {
  block.instructions.push_back({{.opcode = opcode}, target.index, location, Reference::Block});
}

} // namespace

void layOutBranches(Code& code, const IndexMap<BlockId, Ending>& endings) {
  threadJumps(code);
  IndexMap<BlockId, BlockId> numbers = numberReachable(code);
  IndexMap<BlockId, CodeBlock> blocks;
  IndexMap<BlockId, Ending> kept;
  blocks.reserve(code.blocks.size());
  for (BlockId id : IndexRange<BlockId>{code.blocks.size()}) {
    if (!numbers[id])
      continue;
    for (BlockId& successor : code.blocks[id].successors)
      successor = numbers[successor];
    blocks.add(std::move(code.blocks[id]));
    kept.add(endings[id]);
  }

  for (BlockId id : IndexRange<BlockId>{blocks.size()}) {
    CodeBlock& block = blocks[id];
    const Ending& ending = kept[id];
    BlockId next(id.index + 1);
    if (block.successors.empty())
      continue;
    BlockId last = block.successors.back();
    if (block.successors.size() == 2) {
      bool inverted = block.successors[0] == next || (last <= id && block.successors[0] > id);
      addBranch(block, inverted ? target::info(ending.taken).inverse : ending.taken, block.successors[inverted],
                ending.location);
      last = block.successors[!inverted];
    }
    if (last == next)
      continue;
    const std::vector<CodeInstruction>& ahead = blocks[last].instructions;
    if (block.successors.size() == 1 && ahead.size() == 1 && ahead[0].opcode == Opcode::s_endpgm) {
      block.instructions.push_back(ahead[0]);
      block.successors.clear();
    } else {
      addBranch(block, Opcode::s_branch, last, ending.location);
    }
  }
  code.blocks = std::move(blocks);
}

} // namespace swell::regalloc
