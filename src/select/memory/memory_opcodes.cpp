// The tables of memory opcodes, by family of instructions and by size or operation.

#include "select/memory/memory_opcodes.h"

#include "target/encoding/opcodes.h"

#include <array>
#include <span>

namespace swell::select {
namespace {

using enum target::Opcode;
using ir::AtomicOp;
using target::Opcode;

/// One opcode for each `Path`.
using Family = std::array<Opcode, 7>;

#define VMEM(name) flat_##name, global_##name, scratch_##name, buffer_##name
#define ATOMIC(name) flat_atomic_##name, global_atomic_##name, invalid, buffer_atomic_##name
#define LOAD(name) VMEM(load_##name), ds_load_##name, s_load_##name, s_buffer_load_##name
#define TO_LDS(name) invalid, global_load_lds_##name, invalid, buffer_load_lds_##name

struct Sized {
  unsigned bytes;
  Family plain;
  Family variant{}; ///< that extends the sign, or that stores a high half
};

constexpr Sized loads[] = {
    {4, {LOAD(b32)}},
    {8, {LOAD(b64)}},
    {16, {LOAD(b128)}},
    {12, {LOAD(b96)}},
    {1, {LOAD(u8)}, {LOAD(i8)}},
    {2, {LOAD(u16)}, {LOAD(i16)}},
    {32, {invalid, invalid, invalid, invalid, invalid, s_load_b256, s_buffer_load_b256}},
    {64, {invalid, invalid, invalid, invalid, invalid, s_load_b512, s_buffer_load_b512}},
};

constexpr Sized highHalfLoads[] = {
    {1, {VMEM(load_d16_hi_u8), ds_load_u8_d16_hi}, {VMEM(load_d16_hi_i8), ds_load_i8_d16_hi}},
    {2, {VMEM(load_d16_hi_b16), ds_load_u16_d16_hi}},
};

constexpr Sized stores[] = {
    {4, {VMEM(store_b32), ds_store_b32}},
    {8, {VMEM(store_b64), ds_store_b64}},
    {16, {VMEM(store_b128), ds_store_b128}},
    {12, {VMEM(store_b96), ds_store_b96}},
    {1, {VMEM(store_b8), ds_store_b8}, {VMEM(store_d16_hi_b8), ds_store_b8_d16_hi}},
    {2, {VMEM(store_b16), ds_store_b16}, {VMEM(store_d16_hi_b16), ds_store_b16_d16_hi}},
};

constexpr Sized ldsLoads[] = {
    {1, {TO_LDS(u8)}}, {2, {TO_LDS(u16)}}, {4, {TO_LDS(b32)}}, {12, {TO_LDS(b96)}}, {16, {TO_LDS(b128)}},
};

struct Atomic {
  AtomicOp op;
  Family narrow;
  Family wide{};
};

constexpr Atomic atomics[] = {
    {AtomicOp::Exchange, {ATOMIC(swap_b32), ds_storexchg_rtn_b32}, {ATOMIC(swap_b64), ds_storexchg_rtn_b64}},
    {AtomicOp::Add, {ATOMIC(add_u32), ds_add_rtn_u32}, {ATOMIC(add_u64), ds_add_rtn_u64}},
    {AtomicOp::Sub, {ATOMIC(sub_u32), ds_sub_rtn_u32}, {ATOMIC(sub_u64), ds_sub_rtn_u64}},
    {AtomicOp::And, {ATOMIC(and_b32), ds_and_rtn_b32}, {ATOMIC(and_b64), ds_and_rtn_b64}},
    {AtomicOp::Or, {ATOMIC(or_b32), ds_or_rtn_b32}, {ATOMIC(or_b64), ds_or_rtn_b64}},
    {AtomicOp::Xor, {ATOMIC(xor_b32), ds_xor_rtn_b32}, {ATOMIC(xor_b64), ds_xor_rtn_b64}},
    {AtomicOp::SMax, {ATOMIC(max_i32), ds_max_rtn_i32}, {ATOMIC(max_i64), ds_max_rtn_i64}},
    {AtomicOp::SMin, {ATOMIC(min_i32), ds_min_rtn_i32}, {ATOMIC(min_i64), ds_min_rtn_i64}},
    {AtomicOp::UMax, {ATOMIC(max_u32), ds_max_rtn_u32}, {ATOMIC(max_u64), ds_max_rtn_u64}},
    {AtomicOp::UMin, {ATOMIC(min_u32), ds_min_rtn_u32}, {ATOMIC(min_u64), ds_min_rtn_u64}},
    {AtomicOp::IncWrap, {ATOMIC(inc_u32), ds_inc_rtn_u32}, {ATOMIC(inc_u64), ds_inc_rtn_u64}},
    {AtomicOp::DecWrap, {ATOMIC(dec_u32), ds_dec_rtn_u32}, {ATOMIC(dec_u64), ds_dec_rtn_u64}},
    {AtomicOp::FAdd, {ATOMIC(add_f32), ds_add_rtn_f32}, {ATOMIC(add_f64), ds_add_rtn_f64}},
    {AtomicOp::FMax, {ATOMIC(max_f32), ds_max_rtn_f32}, {ATOMIC(max_f64), ds_max_rtn_f64}},
    {AtomicOp::FMin, {ATOMIC(min_f32), ds_min_rtn_f32}, {ATOMIC(min_f64), ds_min_rtn_f64}},
    {AtomicOp::SubCond, {ATOMIC(cond_sub_u32), ds_cond_sub_rtn_u32}},
    {AtomicOp::SubSat, {ATOMIC(csub_u32), ds_sub_clamp_rtn_u32}},
};

constexpr Family halfSums = {ATOMIC(pk_add_f16), ds_pk_add_rtn_f16};
constexpr Family bfloatSums = {ATOMIC(pk_add_bf16), ds_pk_add_rtn_bf16};
constexpr Family narrowSwaps = {ATOMIC(cmpswap_b32), ds_cmpstore_rtn_b32};
constexpr Family wideSwaps = {ATOMIC(cmpswap_b64), ds_cmpstore_rtn_b64};

#undef VMEM
#undef ATOMIC
#undef LOAD
#undef TO_LDS

Opcode lookUp(std::span<const Sized> table, Path path, unsigned bytes, bool variant) {
  const auto row = std::ranges::find(table, bytes, &Sized::bytes);
  return row == table.end() ? invalid : (variant ? row->variant : row->plain)[size_t(path)];
}

} // namespace

Opcode loadOpcode(Path path, unsigned bytes, bool signExtends) {
  return lookUp(loads, path, bytes, signExtends && bytes < 4);
}

Opcode intoHighHalf(Opcode load) {
  for (const Sized& row : highHalfLoads)
    for (size_t path = 0; path <= size_t(Path::Ds); ++path)
      for (bool signExtends : {false, true})
        if (loadOpcode(Path(path), row.bytes, signExtends) == load)
          return (signExtends && row.bytes == 1 ? row.variant : row.plain)[path];
  return invalid;
}

Opcode storeOpcode(Path path, unsigned bytes, bool highHalf) {
  return lookUp(stores, path, bytes, highHalf);
}

Opcode ldsLoadOpcode(Path path, unsigned bytes) {
  return lookUp(ldsLoads, path, bytes, false);
}

Opcode atomicOpcode(Path path, AtomicOp op, ir::Type type) {
  if (type.isVector() && op != AtomicOp::Exchange) {
    const bool packedSum = op == AtomicOp::FAdd && (type == ir::v2f16 || type == ir::v2bf16);
    return packedSum ? (type == ir::v2f16 ? halfSums : bfloatSums)[size_t(path)] : invalid;
  }
  const Atomic* row = std::ranges::find(atomics, op, &Atomic::op);
  if (row == std::end(atomics) || (type.bits() != 32 && type.bits() != 64))
    return invalid;
  return (type.bits() == 32 ? row->narrow : row->wide)[size_t(path)];
}

Opcode compareAndSwapOpcode(Path path, ir::Type type) {
  return type.bits() == 32 ? narrowSwaps[size_t(path)] : type.bits() == 64 ? wideSwaps[size_t(path)] : invalid;
}

} // namespace swell::select
