// Intrinsics that act on the wave as a whole: barriers, waits, messages, clocks, traps and scheduling hints.

#include "ir/intrinsics.h"
#include "ir/module.h"
#include "select/integer/integers.h"
#include "select/intrinsics.h"
#include "select/memory/memory_model.h"
#include "support/error.h"
#include "target/encoding/opcodes.h"
#include "target/isa/immediates.h"

namespace swell::select {
namespace {

using enum target::Opcode;
using ir::Intrinsic;
using mir::Bank;
using mir::Operand;
using target::HardwareField;

// The numbers of traps and messages.
constexpr int32_t abortTrap = 2;
constexpr int32_t debugTrap = 3;
constexpr int32_t interruptMessage = 1;
constexpr int32_t doorbellMessage = 128;
constexpr int32_t realTimeMessage = 131;
constexpr int32_t workgroupBarrier = -1;

class WaveControl {
public:
  WaveControl(Context& context, ir::Value value) : context(context), call(context.function[value]), value(value) {}

  bool select() {
    switch (call.intrinsic()) {
    case Intrinsic::s_barrier:
      barrier();
      break;
    case Intrinsic::s_barrier_signal:
      emit(s_barrier_signal, 0, {Operand::integer(int32_t(context.immediate(value, 0)))});
      break;
    case Intrinsic::s_barrier_signal_isfirst:
      // A work-group of one wave skips the barrier, and leaves SCC as it was.
      context.emit(s_cmp_eq_u32, {Source::constant(0), Source::constant(0)});
      emit(s_barrier_signal_isfirst, 0, {Operand::integer(int32_t(context.immediate(value, 0)))});
      context.defineFromScc(value);
      break;
    case Intrinsic::wave_barrier:
      emitMemoryBarrier(context);
      break;
    case Intrinsic::sched_barrier:
      scheduleBarrier(int32_t(context.immediate(value, 0)));
      break;
    case Intrinsic::sched_group_barrier:
      scheduleGroup();
      break;
    case Intrinsic::iglp_opt: // asks for the interleaving that every block with matrix instructions gets
    case Intrinsic::s_prefetch_data:
    case Intrinsic::s_buffer_prefetch_data:
      break;
    case Intrinsic::trap:
      trap();
      break;
    case Intrinsic::debugtrap:
      if (hasTrapHandler())
        emit(s_trap, debugTrap);
      break;
    case Intrinsic::wave_id: // bits 25 to 29 of TTMP8
      if (!context.has(Feature::ArchitectedSgprs))
        return false;
      context.define(value, context.emit(s_bfe_u32, {Operand::registers(target::code::firstTrapTemporary + 8),
                                                     Source::constant(25 | 5 << 16)}));
      break;
    case Intrinsic::readcyclecounter:
      context.define(value, cycleCounter());
      break;
    case Intrinsic::readsteadycounter:
      context.define(value, context.has(s_memrealtime)       ? Source(emit(s_memrealtime))
                            : context.has(s_sendmsg_rtn_b64) ? emit(s_sendmsg_rtn_b64, realTimeMessage)
                                                             : Source::constant(0, 2));
      break;
    case Intrinsic::s_sendmsg_rtn:
      context.define(value, emit(call.type == ir::i64 ? s_sendmsg_rtn_b64 : s_sendmsg_rtn_b32, firstImmediate()));
      break;
    case Intrinsic::s_getpc:
      context.define(value, programCounter());
      break;
    case Intrinsic::s_setreg:
      setRegister();
      break;
    case Intrinsic::s_sleep_var:
      emit(s_sleep_var, 0, {context.inScalar(context.source(value, 0))});
      break;
    case Intrinsic::s_ttracedata:
      emit(s_ttracedata, 0, {}, context.source(value, 0));
      break;
    case Intrinsic::ds_append:
      context.define(value, emit(ds_append, 0, {}, context.source(value, 0)));
      break;
    case Intrinsic::ds_consume:
      context.define(value, emit(ds_consume, 0, {}, context.source(value, 0)));
      break;
    case Intrinsic::write_register:
      writeRegister();
      break;
    case Intrinsic::read_register:
      readRegister();
      break;
    default:
      return selectMapped();
    }
    return true;
  }

private:
  int32_t firstImmediate() const { return call.operandCount() ? uint16_t(context.immediate(value, 0)) : 0; }
  bool hasTrapHandler() const {
    return context.has(Feature::TrapHandler) && context.function.module->os == target::OperatingSystem::Hsa;
  }

  /// Emits an instruction that keeps its place, and gives its result, if it has one.
  Operand emit(Opcode opcode, int32_t immediate = 0, llvm::SmallVector<Operand, 2> sources = {},
               const Source& m0 = {}) {
    context.require(opcode, value);
    const target::OpcodeInfo& info = target::info(opcode);
    const Bank bank = info.format == target::Format::Ds ? Bank::Vector : Bank::Scalar;
    const Operand result = info.resultCount ? context.machine.newValue(bank, info.results[0].dwords) : Operand();
    if (m0.isPresent())
      sources.push_back(context.inM0(m0));
    mir::Instruction& instruction = context.append(opcode, {&result, info.resultCount}, sources);
    instruction.implicitSources = m0.isPresent();
    instruction.modifiers.immediate = immediate;
    instruction.ordered = true;
    return result;
  }

  /// An intrinsic that is one instruction. Its first operand, if it has any, is the instruction's 16 bits, and a second
  /// goes to M0.
  bool selectMapped() {
    const Opcode opcode = ir::info(call.intrinsic()).opcode;
    if (!target::info(opcode).has(target::Flag::SideEffects))
      return false;
    // As in llc, the matrix instructions that a priority is meant for stay on their side of it.
    const bool bounds = call.is(Intrinsic::s_setprio);
    if (bounds)
      scheduleBarrier(0);
    const Operand result =
        emit(opcode, firstImmediate(), {}, call.operandCount() > 1 ? context.source(value, 1) : Source());
    if (bounds)
      scheduleBarrier(0);
    if (result.isPresent())
      context.define(value, result);
    return true;
  }

  void scheduleBarrier(int32_t allowed) {
    mir::Instruction& instruction = context.append(mir::Pseudo::ScheduleBarrier);
    instruction.modifiers.immediate = allowed;
    instruction.ordered = true;
  }

  void scheduleGroup() {
    auto literal = [&](unsigned index) { return Operand::literal(uint32_t(context.immediate(value, index))); };
    context.append(mir::Pseudo::ScheduleGroup, {}, {literal(0), literal(1), literal(2)});
  }

  void barrier() {
    if (context.function.maxFlatWorkgroupSize <= context.subtarget.waveSize)
      return emitMemoryBarrier(context);
    if (!context.has(Feature::SplitBarriers)) {
      emit(s_barrier);
      return;
    }
    emit(s_barrier_signal, 0, {Operand::integer(workgroupBarrier)});
    emit(s_barrier_wait, uint16_t(workgroupBarrier));
  }

  void trap() {
    if (!hasTrapHandler()) {
      emit(s_endpgm);
      return;
    }
    // Before gfx9 the handler finds the queue in s[0:1]. The wave ends, so what was there does not matter.
    if (call.operandCount())
      context.append(s_mov_b64, {Operand::registers(target::sgpr(0), 2)}, {context.inScalar(context.source(value, 0))});
    emit(s_trap, abortTrap);
    if (!context.has(Feature::PrivEnabledTrap2NopBug))
      return;
    // In privileged mode that trap does nothing, so do what its handler would: abort the queue, and halt.
    constexpr uint32_t doorbellMask = 0x3ff;
    constexpr uint32_t abortQueue = 0x400;
    constexpr int32_t fatalHalt = 5;
    const Source doorbell =
        emitBitwise(context, ir::Op::And, emit(s_sendmsg_rtn_b32, doorbellMessage), Source::constant(doorbellMask));
    emit(s_sendmsg, interruptMessage, {}, emitBitwise(context, ir::Op::Or, doorbell, Source::constant(abortQueue)));
    emit(s_sethalt, fatalHalt);
  }

  Source cycleCounter() {
    if (context.has(s_memtime))
      return emit(s_memtime);
    if (!context.atLeast(Generation::Gfx12))
      return context.join(
          {emit(s_getreg_b32, HardwareField{HardwareField::shaderCycles, 0, 20}.pack()), Source::constant(0)});
    // If the high half changes between its readings, the low half has just passed zero.
    const uint16_t highField = HardwareField{HardwareField::shaderCycles + 1}.pack();
    const Source before = emit(s_getreg_b32, highField);
    const Source low = emit(s_getreg_b32, HardwareField{HardwareField::shaderCycles}.pack());
    const Source after = emit(s_getreg_b32, highField);
    context.emit(s_cmp_eq_u32, {before, after});
    return context.join({context.emit(s_cselect_b32, {low, Source::constant(0)}), after});
  }

  Source programCounter() {
    const Operand address = emit(s_getpc_b64);
    if (!context.atLeast(Generation::Gfx12))
      return address;
    return context.join({address.part(0), emitBitField(context, address.part(1), 0, 16, true)});
  }

  void setRegister() {
    const Source data = context.source(value, 1);
    if (data.isConstant())
      emit(s_setreg_imm32_b32, firstImmediate(), {Operand::literal(uint32_t(data.bits))});
    else
      emit(s_setreg_b32, firstImmediate(), {context.inScalar(data)});
  }

  void writeRegister() {
    const auto code = target::OperandCode(context.immediate(value, 0));
    const Operand data = context.inScalar(context.source(value, 1));
    // M0 is allocated like any register, so what is written lasts only until the next use of it.
    const Operand result = code == target::code::m0 ? context.machine.newValue(Bank::Scalar).fixedTo(code)
                                                    : Operand::registers(code, data.dwords);
    context.append(data.dwords == 2 ? s_mov_b64 : s_mov_b32, {result}, {data}).ordered = true;
  }

  void readRegister() {
    const auto code = target::OperandCode(context.immediate(value, 0));
    const Operand source = Operand::registers(code, call.type.dwords());
    context.define(value, emit(call.type == ir::i64 ? s_mov_b64 : s_mov_b32, 0, {source}));
  }

  Context& context;
  const ir::Instruction& call;
  const ir::Value value;
};

} // namespace

bool selectWaveIntrinsic(Context& context, ir::Value value) {
  return WaveControl(context, value).select();
}

} // namespace swell::select
