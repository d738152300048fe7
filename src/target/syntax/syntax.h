#pragma once

// The parts of assembly syntax that the printer and the parser share.

#include "target/isa/immediates.h"
#include "target/isa/opcode_info.h"

#include <array>
#include <string_view>

namespace swell::target::syntax {

/// What stands at one of the comma-separated places after a mnemonic.
struct Place {
  enum Kind : uint8_t { Result, Source, Immediate, Extra, ExportTarget, Attribute, Parameter } kind;
  uint8_t slot = 0;
};

struct Places {
  std::array<Place, 6> items;
  unsigned count = 0;

  void add(Place::Kind kind, unsigned slot = 0) { items[count++] = {kind, uint8_t(slot)}; }
  const Place* begin() const { return items.data(); }
  const Place* end() const { return items.data() + count; }
};

/// The places of an opcode, in order. `returns` matters for atomics alone.
Places places(const Subtarget& subtarget, Opcode opcode, bool returns);

/// Whether true16 syntax spells a VGPR in this slot as a half, `v0.l` or `v0.h`.
bool isSpelledAsHalf(const Subtarget& subtarget, Opcode opcode, Place place);

struct NamedRegister {
  std::string_view name;
  OperandCode code;
  uint8_t dwords; ///< 0 for any size
};

inline constexpr NamedRegister namedRegisters[] = {
    {"vcc", code::vcc, 2},
    {"vcc_lo", code::vcc, 1},
    {"vcc_hi", code::vccHigh, 1},
    {"exec", code::exec, 2},
    {"exec_lo", code::exec, 1},
    {"exec_hi", code::execHigh, 1},
    {"m0", code::m0, 1},
    {"null", code::null, 0},
    {"flat_scratch", code::flatScratch, 2},
    {"flat_scratch_lo", code::flatScratch, 1},
    {"flat_scratch_hi", code::flatScratch + 1, 1},
    {"xnack_mask", code::xnackMask, 2},
    {"xnack_mask_lo", code::xnackMask, 1},
    {"xnack_mask_hi", code::xnackMask + 1, 1},
    {"src_shared_base", code::sharedBase, 0},
    {"src_shared_limit", code::sharedLimit, 0},
    {"src_private_base", code::privateBase, 0},
    {"src_private_limit", code::privateLimit, 0},
    {"src_pops_exiting_wave_id", code::exitingWave, 0},
    {"src_vccz", code::vccZero, 0},
    {"src_execz", code::execZero, 0},
    {"src_scc", code::scc, 0},
};

inline constexpr std::string_view sdwaSelects[] = {"BYTE_0", "BYTE_1", "BYTE_2", "BYTE_3", "WORD_0", "WORD_1", "DWORD"};
inline constexpr std::string_view sdwaUnusedModes[] = {"UNUSED_PAD", "UNUSED_SEXT", "UNUSED_PRESERVE"};
inline constexpr std::string_view scopes[] = {"SCOPE_CU", "SCOPE_SE", "SCOPE_DEV", "SCOPE_SYS"};
inline constexpr std::string_view delayDependencies[] = {
    "NO_DEP",        "VALU_DEP_1",    "VALU_DEP_2",        "VALU_DEP_3",   "VALU_DEP_4",   "TRANS32_DEP_1",
    "TRANS32_DEP_2", "TRANS32_DEP_3", "FMA_ACCUM_CYCLE_1", "SALU_CYCLE_1", "SALU_CYCLE_2", "SALU_CYCLE_3"};
inline constexpr std::string_view delaySkips[] = {"SAME", "NEXT", "SKIP_1", "SKIP_2", "SKIP_3", "SKIP_4"};

/// The name of gfx12's temporal hint in `cachePolicy`; empty if it has none.
std::string_view temporalHintName(const OpcodeInfo& opcode, uint8_t cachePolicy);

/// A family of DPP controls. `first` is spelled `name:amount`, and the next `count - 1` count on from there.
struct DppControl {
  std::string_view name;
  int first;
  int count;
  int amount; ///< -1 where none is written
};

inline constexpr DppControl dppControls[] = {
    {"row_shl", dpp::rowShiftLeft + 1, 15, 1},      {"row_shr", dpp::rowShiftRight + 1, 15, 1},
    {"row_ror", dpp::rowRotateRight + 1, 15, 1},    {"wave_shl", dpp::waveShiftLeft, 1, 1},
    {"wave_rol", dpp::waveRotateLeft, 1, 1},        {"wave_shr", dpp::waveShiftRight, 1, 1},
    {"wave_ror", dpp::waveRotateRight, 1, 1},       {"row_mirror", dpp::rowMirror, 1, -1},
    {"row_half_mirror", dpp::rowHalfMirror, 1, -1}, {"row_bcast", dpp::rowBroadcast15, 1, 15},
    {"row_bcast", dpp::rowBroadcast31, 1, 31},      {"row_share", dpp::rowShare, 16, 0},
    {"row_newbcast", dpp::rowShare, 16, 0},         {"row_xmask", dpp::rowXorMask, 16, 0},
};

} // namespace swell::target::syntax
