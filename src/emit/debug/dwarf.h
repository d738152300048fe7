// DWARF's encodings, with the extensions and the numbers of AMD's ABI.

#pragma once

#include "emit/elf_file.h"
#include "target/isa/subtarget.h"

#include <llvm/BinaryFormat/Dwarf.h>

#include <cstring>

namespace swell::emit {

constexpr uint16_t dwarfVersion = 4;

/// Appends to a section, or to a piece of one.
class DwarfWriter {
public:
  explicit DwarfWriter(Definition& definition) : definition(definition), bytes(definition.bytes) {}
  DwarfWriter(const DwarfWriter&) = delete;
  ~DwarfWriter() { definition.size = bytes.size(); }

  uint32_t size() const { return bytes.size(); }
  void put(std::initializer_list<uint8_t> values) { bytes.append(values.begin(), values.end()); }
  void putBytes(std::string_view more) { bytes += more; }
  void putText(std::string_view text);
  void putUnsigned(uint64_t value);
  void putSigned(int64_t value);
  /// An expression, after its length.
  void putBlock(std::string_view block);
  template <typename Word>
  void putWord(Word word) {
    appendRecord(bytes, word);
  }
  void setWord(uint32_t position, uint32_t word) { std::memcpy(&bytes[position], &word, sizeof word); }
  void putAddress(SymbolId symbol);
  /// A position in the section that starts at `section`.
  void putOffset(SymbolId section, uint32_t offset = 0);
  /// Puts the length of what `body` puts, and then that.
  template <typename Body>
  void putWithLength(Body body) {
    const uint32_t start = size();
    putWord(uint32_t(0));
    body();
    setWord(start, size() - start - sizeof(uint32_t));
  }

private:
  Definition& definition;
  std::string& bytes;
};

constexpr unsigned dwarfProgramCounter = 16;

/// Empty for the registers that DWARF has no number for. EXEC and VCC are numbered as wholes, by their low halves.
std::optional<unsigned> dwarfNumberOf(const target::Subtarget& subtarget, target::OperandCode code);

/// Builds a description of a location. Each step says what it leaves on the stack.
class Expression {
public:
  /// `frameBase` is the register that points to the frame, or none if that is at address 0.
  Expression(const target::Subtarget& subtarget, target::OperandCode frameBase)
      : subtarget(subtarget), frameBase(frameBase) {}

  Expression& constant(uint32_t value);
  /// A scalar register, or all lanes of a vector register.
  Expression& wholeRegister(target::OperandCode code);
  Expression& lane(target::OperandCode vector, unsigned lane);
  /// The lane that the debugger is looking at.
  Expression& currentLane(target::OperandCode vector);
  /// Private memory at `offset` in the frame, of the current lane.
  Expression& laneMemory(uint32_t offset);
  /// The same for all lanes, which lie side by side.
  Expression& waveMemory(uint32_t offset);
  /// Of the last two, the second in the lanes that were active on entry, and the first in the others.
  Expression& selectActiveLanes();
  /// Makes the last location the next `bytes` of an object. Without one, they are unknown.
  Expression& piece(uint32_t bytes);

  std::string bytes;

private:
  void put(uint8_t operation, std::initializer_list<uint64_t> operands = {});
  void memory(uint32_t offset, unsigned scale, uint8_t space);

  const target::Subtarget& subtarget;
  target::OperandCode frameBase;
};

} // namespace swell::emit
