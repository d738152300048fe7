// The layouts that differ between generations, from the manuals' chapters on microcode formats.

#include "target/encoding/layouts.h"

namespace swell::target::layout {
namespace {

using enum Generation;

constexpr Memory smem7{.result{15, 7}, .address{9, 6}, .offset{0, 8}, .hasOffset{8, 1}};
constexpr Memory smem8{.result{6, 7}, .address{0, 6}, .offset{32, 21}, .glc{16, 1}, .hasOffset{17, 1}};
constexpr Memory smem9{.result{6, 7},
                       .address{0, 6},
                       .scalarOffset{57, 7},
                       .offset{32, 21},
                       .glc{16, 1},
                       .hasOffset{17, 1},
                       .hasScalarOffset{14, 1}};
constexpr Memory smem10{.result{6, 7}, .address{0, 6}, .scalarOffset{57, 7}, .offset{32, 21}, .glc{16, 1}, .dlc{14, 1}};
constexpr Memory smem11{.result{6, 7}, .address{0, 6}, .scalarOffset{57, 7}, .offset{32, 21}, .glc{14, 1}, .dlc{13, 1}};
constexpr Memory smem12{
    .result{6, 7}, .address{0, 6}, .scalarOffset{57, 7}, .offset{32, 24}, .temporalHint{23, 2}, .scope{21, 2}};

constexpr Memory ds(Field gds, Field agprs = {}) {
  return {
      .result{56, 8}, .address{32, 8}, .data{40, 8}, .secondData{48, 8}, .offset{0, 16}, .gds = gds, .agprs = agprs};
}

/// Adds the register fields that FLAT has before gfx12.
constexpr Memory flat(Memory fields) {
  fields.address = {32, 8};
  fields.data = {40, 8};
  fields.result = {56, 8};
  if (fields.segment)
    fields.scalarAddress = {48, 7};
  return fields;
}

/// Adds the fields that MUBUF and MTBUF have before gfx12.
constexpr Memory buffer(Memory fields) {
  fields.offset = {0, 12};
  fields.glc = {14, 1};
  fields.address = {32, 8};
  fields.result = fields.data = {40, 8};
  fields.resource = {48, 5};
  fields.scalarOffset = {56, 8};
  fields.texelFail = fields.agprs ? Field() : fields.offen ? Field{53, 1} : Field{55, 1};
  if (!fields.offen) {
    fields.offen = {12, 1};
    fields.idxen = {13, 1};
  }
  return fields;
}

constexpr Memory flat7 = flat({.glc{16, 1}, .slc{17, 1}});
constexpr Memory flat12{.result{32, 8},
                        .address{64, 8},
                        .data{55, 8},
                        .scalarAddress{0, 7},
                        .offset{72, 24},
                        .temporalHint{52, 3},
                        .scope{50, 2},
                        .segment{24, 2},
                        .hasAddress{49, 1}};
constexpr Memory buffer12{.result{32, 8},
                          .address{64, 8},
                          .data{32, 8},
                          .resource{43, 7},
                          .scalarOffset{0, 7},
                          .offset{72, 24},
                          .temporalHint{52, 3},
                          .scope{50, 2},
                          .offen{62, 1},
                          .idxen{63, 1},
                          .bufferFormat{55, 7},
                          .texelFail{22, 1}};
constexpr Field typed{19, 7};

struct MemoryFormats {
  Memory smem, ds, flat, mubuf, mtbuf;
};

/// One for each generation, in order.
constexpr MemoryFormats generations[] = {
    {smem7, ds({17, 1}), flat7, buffer({.slc{54, 1}, .addr64{15, 1}, .lds{16, 1}}),
     buffer({.slc{54, 1}, .addr64{15, 1}, .bufferFormat = typed})},
    {smem8, ds({16, 1}), flat7, buffer({.slc{17, 1}, .lds{16, 1}}), buffer({.slc{54, 1}, .bufferFormat = typed})},
    {smem9, ds({16, 1}), flat({.offset{0, 13}, .glc{16, 1}, .slc{17, 1}, .segment{14, 2}, .lds{13, 1}}),
     buffer({.slc{17, 1}, .lds{16, 1}}), buffer({.slc{54, 1}, .bufferFormat = typed})},
    {smem10, ds({17, 1}), flat({.offset{0, 12}, .glc{16, 1}, .slc{17, 1}, .dlc{12, 1}, .segment{14, 2}, .lds{13, 1}}),
     buffer({.slc{54, 1}, .dlc{15, 1}, .lds{16, 1}}),
     buffer({.slc{54, 1}, .dlc{15, 1}, .bufferFormat = typed, .opcodeHigh{53, 1}})},
    {smem11, ds({17, 1}),
     flat({.offset{0, 13}, .glc{14, 1}, .slc{15, 1}, .dlc{13, 1}, .segment{16, 2}, .hasAddress{55, 1}}),
     buffer({.slc{12, 1}, .dlc{13, 1}, .offen{54, 1}, .idxen{55, 1}}),
     buffer({.slc{12, 1}, .dlc{13, 1}, .offen{54, 1}, .idxen{55, 1}, .bufferFormat = typed})},
    {smem12, ds({}), flat12, buffer12, buffer12},
};

constexpr MemoryFormats gfx90a{
    smem9, ds({16, 1}, {25, 1}),
    flat({.offset{0, 13}, .glc{16, 1}, .slc{17, 1}, .segment{14, 2}, .lds{13, 1}, .agprs{55, 1}}),
    buffer({.slc{17, 1}, .lds{16, 1}, .agprs{55, 1}}), buffer({.slc{54, 1}, .agprs{55, 1}, .bufferFormat = typed})};
constexpr MemoryFormats gfx942{
    smem9, gfx90a.ds,
    flat({.offset{0, 13}, .glc{16, 1}, .slc{17, 1}, .scc{25, 1}, .segment{14, 2}, .hasAddress{13, 1}, .agprs{55, 1}}),
    buffer({.slc{17, 1}, .scc{15, 1}, .lds{16, 1}, .agprs{55, 1}}),
    buffer({.slc{54, 1}, .scc{53, 1}, .agprs{55, 1}, .bufferFormat = typed})};

constexpr Field top6{26, 6};
constexpr Field top9{23, 9};

Frame memoryFrame(Generation generation, Format format) {
  bool isGfx8Or9 = generation == Gfx8 || generation == Gfx9;
  switch (format) {
  case Format::Smem:
    if (generation == Gfx7)
      return {{27, 5}, 0b11000, {22, 5}, 1};
    return {top6, isGfx8Or9 ? 0b110000u : 0b111101u, {uint8_t(generation == Gfx12 ? 13 : 18), 8}, 2};
  case Format::Ds:
    return {top6, 0b110110, {uint8_t(isGfx8Or9 ? 17 : 18), 8}, 2};
  case Format::Mubuf:
  case Format::Mtbuf:
    if (generation == Gfx12)
      return {top6, 0b110001, {14, 8}, 3};
    if (format == Format::Mubuf)
      return {top6, 0b111000, {18, 8}, 2};
    return {top6, 0b111010, generation == Gfx7 || generation == Gfx10 ? Field{16, 3} : Field{15, 4}, 2};
  default:
    return generation == Gfx12 ? Frame{top6, 0b111011, {14, 8}, 3} : Frame{top6, 0b110111, {18, 7}, 2};
  }
}

/// A run of registers that a generation numbers otherwise than `OperandCode` does.
struct Renumbering {
  Generation first, last;
  OperandCode operand;
  unsigned number;
  unsigned count;
};

constexpr Renumbering renumberings[] = {
    {Gfx7, Gfx7, code::flatScratch, 104, 2},
    {Gfx8, Gfx9, code::flatScratch, 102, 4}, // and XNACK_MASK
    {Gfx7, Gfx8, code::firstTrapTemporary, 112, 12},
    {Gfx11, Gfx12, code::m0, 125, 1},
    {Gfx11, Gfx12, code::null, 124, 1},
};

} // namespace

Frame frame(Generation generation, Format format) {
  switch (format) {
  case Format::None:
    return {};
  case Format::Sop1:
    return {top9, 0b101111101, {8, 8}, 1};
  case Format::Sopc:
    return {top9, 0b101111110, {16, 7}, 1};
  case Format::Sopp:
    return {top9, 0b101111111, {16, 7}, 1};
  case Format::Sopk:
    return {{28, 4}, 0b1011, {23, 5}, 1};
  case Format::Sop2:
    return {{30, 2}, 0b10, {23, 7}, 1};
  case Format::Vop1:
    return {{25, 7}, 0b0111111, {9, 8}, 1};
  case Format::Vopc:
    return {{25, 7}, 0b0111110, {17, 8}, 1};
  case Format::Vop2:
    return {{31, 1}, 0, {25, 6}, 1};
  case Format::Vop3:
    return {top6, generation >= Gfx10 ? 0b110101u : 0b110100u, generation == Gfx7 ? Field{17, 9} : Field{16, 10}, 2};
  case Format::Vop3p:
    if (generation < Gfx9)
      return {};
    return {top9, generation >= Gfx10 ? 0b110011000u : 0b110100111u, {16, 7}, 2};
  default:
    return memoryFrame(generation, format);
  }
}

unsigned vop3Base(Generation generation, Format format) {
  if (format == Format::Vop1)
    return generation == Gfx8 || generation == Gfx9 ? 0x140 : 0x180;
  return format == Format::Vop2 ? 0x100 : 0;
}

unsigned toHardware(Generation generation, OperandCode operand) {
  if (operand >= code::firstVgpr)
    return code::firstVgpr + (operand & vop::result.mask());
  if (operand < code::firstTrapTemporary)
    return operand;
  for (const Renumbering& run : renumberings)
    if (generation >= run.first && generation <= run.last && unsigned(operand - run.operand) < run.count)
      return run.number + (operand - run.operand);
  return operand;
}

OperandCode fromHardware(Generation generation, unsigned number) {
  for (const Renumbering& run : renumberings)
    if (generation >= run.first && generation <= run.last && number - run.number < run.count)
      return run.operand + (number - run.number);
  return number;
}

const Memory& memory(const Subtarget& subtarget, Format format) {
  const MemoryFormats* formats = &generations[static_cast<unsigned>(subtarget.generation)];
  if (subtarget.has(Feature::UnifiedRegisterFile))
    formats = subtarget.has(Feature::CacheScopeBits) ? &gfx942 : &gfx90a;
  switch (format) {
  case Format::Smem:
    return formats->smem;
  case Format::Ds:
    return formats->ds;
  case Format::Mubuf:
    return formats->mubuf;
  case Format::Mtbuf:
    return formats->mtbuf;
  default:
    return formats->flat;
  }
}

} // namespace swell::target::layout
