#include "emit/debug/dwarf.h"

#include "support/text.h"
#include "target/abi/abi.h"

#include <llvm/Support/LEB128.h>

namespace swell::emit {

using namespace llvm::dwarf;
namespace code = target::code;

namespace {

constexpr uint8_t privateLaneSpace = 5;
constexpr uint8_t privateWaveSpace = 6;

void appendLeb128(std::string& bytes, uint64_t value) {
  uint8_t buffer[10];
  bytes.append(buffer, buffer + llvm::encodeULEB128(value, buffer));
}

} // namespace

void DwarfWriter::putText(std::string_view text) {
  append(bytes, text.substr(0, text.find('\0')), '\0');
}

void DwarfWriter::putUnsigned(uint64_t value) {
  appendLeb128(bytes, value);
}

void DwarfWriter::putSigned(int64_t value) {
  uint8_t buffer[10];
  bytes.append(buffer, buffer + llvm::encodeSLEB128(value, buffer));
}

void DwarfWriter::putBlock(std::string_view block) {
  putUnsigned(block.size());
  putBytes(block);
}

void DwarfWriter::putAddress(SymbolId symbol) {
  definition.relocations.push_back({size(), llvm::ELF::R_AMDGPU_ABS64, symbol, 0});
  putWord(uint64_t(0));
}

void DwarfWriter::putOffset(SymbolId section, uint32_t offset) {
  definition.relocations.push_back({size(), llvm::ELF::R_AMDGPU_ABS32, section, offset});
  putWord(uint32_t(0));
}

std::optional<unsigned> dwarfNumberOf(const target::Subtarget& subtarget, target::OperandCode operand) {
  struct Run {
    target::OperandCode first;
    target::OperandCode end;
    unsigned wave32;
    unsigned wave64;
  };
  static constexpr Run runs[] = {{target::sgpr(0), target::sgpr(64), 32, 32},
                                 {target::sgpr(64), code::vcc, 1088, 1088},
                                 {code::vcc, code::vccHigh, 512, 768},
                                 {code::exec, code::execHigh, 1, 17},
                                 {code::firstVgpr, target::vgpr(256), 1536, 2560},
                                 {code::firstAgpr, code::end, 2048, 3072}};
  for (const Run& run : runs)
    if (operand >= run.first && operand < run.end)
      return (subtarget.isWave32() ? run.wave32 : run.wave64) + operand - run.first;
  return std::nullopt;
}

void Expression::put(uint8_t operation, std::initializer_list<uint64_t> operands) {
  bytes += char(operation);
  for (uint64_t operand : operands)
    appendLeb128(bytes, operand);
}

Expression& Expression::constant(uint32_t value) {
  put(DW_OP_constu, {value});
  put(DW_OP_stack_value);
  return *this;
}

Expression& Expression::wholeRegister(target::OperandCode operand) {
  put(DW_OP_regx, {*dwarfNumberOf(subtarget, operand)});
  return *this;
}

Expression& Expression::lane(target::OperandCode vector, unsigned lane) {
  wholeRegister(vector);
  put(DW_OP_LLVM_user, {DW_OP_LLVM_offset_uconst, 4 * lane});
  return *this;
}

Expression& Expression::currentLane(target::OperandCode vector) {
  wholeRegister(vector);
  put(DW_OP_LLVM_user, {DW_OP_LLVM_push_lane});
  put(DW_OP_lit4);
  put(DW_OP_mul);
  put(DW_OP_LLVM_user, {DW_OP_LLVM_offset});
  return *this;
}

/// `scale` is how many bytes of `space` one byte of a lane's frame stands for.
void Expression::memory(uint32_t offset, unsigned scale, uint8_t space) {
  if (frameBase == code::none) {
    put(DW_OP_constu, {uint64_t(offset) * scale});
  } else {
    put(DW_OP_bregx, {*dwarfNumberOf(subtarget, frameBase), 0});
    if (const unsigned own = target::stackPointerScale(subtarget); own != scale) {
      put(DW_OP_lit0 + std::countr_zero(subtarget.waveSize));
      put(own < scale ? DW_OP_shl : DW_OP_shr);
    }
    if (offset)
      put(DW_OP_plus_uconst, {uint64_t(offset) * scale});
  }
  put(DW_OP_lit0 + space);
  put(DW_OP_LLVM_user, {DW_OP_LLVM_form_aspace_address});
}

Expression& Expression::laneMemory(uint32_t offset) {
  memory(offset, 1, privateLaneSpace);
  return *this;
}

Expression& Expression::waveMemory(uint32_t offset) {
  memory(offset, subtarget.waveSize, privateWaveSpace);
  return *this;
}

Expression& Expression::selectActiveLanes() {
  put(DW_OP_LLVM_user, {DW_OP_LLVM_call_frame_entry_reg, *dwarfNumberOf(subtarget, code::exec)});
  put(DW_OP_deref_size, {subtarget.waveSize / 8u});
  put(DW_OP_LLVM_user, {DW_OP_LLVM_select_bit_piece, 32, subtarget.waveSize});
  return *this;
}

Expression& Expression::piece(uint32_t size) {
  put(DW_OP_piece, {size});
  return *this;
}

} // namespace swell::emit
