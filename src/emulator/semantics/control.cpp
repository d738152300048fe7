// Branches, waits, barriers, messages and hardware registers.

#include "emulator/execution/dispatcher.h"
#include "emulator/host/services.h"
#include "emulator/isa/fields.h"
#include "emulator/semantics/semantics.h"
#include "emulator/wave.h"

namespace swell::emulator {

using namespace target;

namespace {

void branch(Wave& wave, const Step& step) {
  wave.pc += 4 * int64_t(int16_t(step.modifiers.immediate));
}

/// The condition is SCC, or that a mask is zero.
template <OperandCode condition, bool expected>
void branchIf(Wave& wave, const Step& step) {
  bool holds = condition == code::scc ? wave.scc : (wave.pairAt(condition) & wave.allLanes()) == 0;
  if (holds == expected)
    branch(wave, step);
}

void jumpAndLink(Wave& wave, const Step& step) {
  uint64_t target = wave.readSource(step, 0);
  wave.write(step.results[0], wave.pc);
  wave.pc = target;
}

void call(Wave& wave, const Step& step) {
  wave.write(step.results[0], wave.pc);
  branch(wave, step);
}

void end(Wave& wave, const Step&) {
  wave.state = Wave::State::Ended;
}

void trap(Wave&, const Step& step) {
  constexpr int debugTrap = 3; // without a debugger, its handler returns
  if (step.modifiers.immediate != debugTrap)
    report(Status::Trap, "the kernel trapped");
}

void halt(Wave&, const Step& step) {
  if (step.modifiers.immediate)
    report(Status::Trap, "the kernel halted");
}

void signalBarrier(Wave& wave, const Step& step) {
  constexpr int32_t workGroupBarrier = -1;
  if (step.sources[0].isPresent() && int32_t(wave.readSource(step, 0)) != workGroupBarrier)
    report(Status::Unsupported, "the emulator models only the work-group's barrier");
  if (wave.barriersSignalled++ > wave.group.barriersCompleted)
    report(Status::BrokenRule, "a wave signals a barrier twice without waiting for it");
  // A work-group of one wave skips the instruction, and keeps its SCC [LLVM PR 143634].
  if (step.has(Flag::WritesScc) && wave.group.waveCount > 1)
    wave.scc = wave.group.barriersOpened < wave.barriersSignalled;
  wave.group.barriersOpened = wave.barriersSignalled;
  wave.group.races.arrive(wave.index, wave.waits.completed(Queue::Lds), wave.waits.completed(Queue::Vector));
}

void awaitBarrier(Wave& wave, const Step&) {
  if (wave.barriersAwaited++ >= wave.group.barriersCompleted)
    wave.state = Wave::State::AtBarrier;
}

void barrier(Wave& wave, const Step& step) {
  signalBarrier(wave, step);
  awaitBarrier(wave, step);
}

void waitForAll(Wave& wave, const Step&) {
  for (Queue queue : {Queue::Vector, Queue::Lds, Queue::Scalar, Queue::Sample, Queue::Export})
    wave.waits.await(queue, 0);
}

void waitForLgkm(Wave& wave, unsigned count) {
  wave.waits.await(Queue::Lds, count);
  wave.waits.await(Queue::Scalar, count);
}

void waitForCounts(Wave& wave, const Step& step) {
  if (wave.chip.has(Trait::SplitCounters))
    return waitForAll(wave, step);
  WaitCounts counts(wave.chip.generation, step.modifiers.immediate);
  wave.waits.await(Queue::Vector, counts.vm);
  wave.waits.await(Queue::Export, counts.exports);
  waitForLgkm(wave, counts.lgkm);
}

/// The count of a wait for one counter.
unsigned countOf(const Wave& wave, const Step& step) {
  return unsigned(wave.read(step.sources[0]) + step.modifiers.immediate) & 63;
}

template <Queue queue>
void waitFor(Wave& wave, const Step& step) {
  wave.waits.await(queue, countOf(wave, step));
}

void waitForLoadsAndLds(Wave& wave, const Step& step) {
  wave.waits.await(Queue::Vector, step.modifiers.immediate >> 8 & 63);
  wave.waits.await(Queue::Lds, countOf(wave, step));
}

/// Gives a value that arrives as a scalar load's does.
void reply(Wave& wave, const Step& step, uint64_t value) {
  wave.write(step.results[0], value);
  wave.waits.issue(wave, step, {Queue::Scalar});
}

void readClock(Wave& wave, const Step& step) {
  reply(wave, step, wave.clock);
}

void sendMessage(Wave& wave, const Step& step) {
  constexpr int interrupt = 1;
  constexpr int deallocateVgprs = 3;
  if (step.modifiers.immediate == interrupt) {
    wave.run.dispatcher->awaitTurn(wave.run);
    wave.run.host.serve(wave.run.options);
  }
  if (wave.chip.generation >= Generation::Gfx11 && step.modifiers.immediate == deallocateVgprs)
    wave.releasedVgprs = true;
}

void sendMessageForReply(Wave& wave, const Step& step) {
  constexpr int getDoorbell = 128;
  constexpr int getRealTime = 131;
  if (step.modifiers.immediate != getDoorbell && step.modifiers.immediate != getRealTime)
    report(Status::Unsupported, "the emulator does not model this message");
  reply(wave, step, step.modifiers.immediate == getRealTime ? wave.clock : 0);
}

uint32_t* writableRegister(Wave& wave, unsigned id) {
  if (id == HardwareField::Mode)
    return &wave.mode.bits;
  bool isFlatScratch = id == HardwareField::FlatScratchLow || id == HardwareField::FlatScratchHigh;
  if (isFlatScratch && wave.chip.generation >= Generation::Gfx10)
    return &wave.scalars[code::flatScratch + id - HardwareField::FlatScratchLow];
  return nullptr;
}

uint32_t readRegister(Wave& wave, unsigned id) {
  if (const uint32_t* bits = writableRegister(wave, id))
    return *bits;
  if (id == HardwareField::MemoryBases)
    return uint32_t(layout::sharedAperture >> 48 << 16 | layout::privateAperture >> 48);
  if (id == HardwareField::ShaderCycles || id == HardwareField::ShaderCyclesHigh)
    return uint32_t(id == HardwareField::ShaderCyclesHigh ? wave.clock >> 32 : wave.clock);
  report(Status::Unsupported, "the emulator does not model hardware register ", id);
}

uint32_t maskOf(HardwareField field) {
  return UINT32_MAX >> (32 - field.width) << field.offset;
}

void setField(uint32_t& bits, HardwareField field, uint32_t value) {
  bits = (bits & ~maskOf(field)) | (value << field.offset & maskOf(field));
}

void getRegister(Wave& wave, const Step& step) {
  auto field = HardwareField::of(step.modifiers.immediate);
  wave.write(step.results[0], (readRegister(wave, field.id) & maskOf(field)) >> field.offset);
}

void setRegister(Wave& wave, const Step& step) {
  auto field = HardwareField::of(step.modifiers.immediate);
  uint32_t* bits = writableRegister(wave, field.id);
  if (!bits)
    report(Status::Unsupported, "the emulator does not model writes to hardware register ", field.id);
  setField(*bits, field, uint32_t(wave.readSource(step, 0)));
}

template <unsigned offset>
void setModeField(Wave& wave, const Step& step) {
  setField(wave.mode.bits, {HardwareField::Mode, offset, 4}, step.modifiers.immediate);
}

void startIndexing(Wave& wave, const Step& step) {
  uint32_t& m0 = wave.scalars[code::m0];
  m0 = (m0 & ~0xf0ffu) | (wave.readSource(step, 0) & 0xff) | (step.modifiers.immediate & 15) << 12;
  wave.mode.bits |= Mode::indexesVgprs;
}

} // namespace

void doNothing(Wave&, const Step&) {}

void addControlSemantics(SemanticsTable& table) {
  using enum Opcode;
  table.add({
      {s_branch, branch},
      {s_cbranch_scc0, branchIf<code::scc, false>},
      {s_cbranch_scc1, branchIf<code::scc, true>},
      {s_cbranch_vccz, branchIf<code::vcc, true>},
      {s_cbranch_vccnz, branchIf<code::vcc, false>},
      {s_cbranch_execz, branchIf<code::exec, true>},
      {s_cbranch_execnz, branchIf<code::exec, false>},
      {s_getpc_b64, [](Wave& wave, const Step& step) { wave.write(step.results[0], wave.pc); }},
      {s_setpc_b64, jumpAndLink},
      {s_swappc_b64, jumpAndLink},
      {s_call_b64, call},
      {s_endpgm, end},
      {s_code_end, [](Wave&, const Step&) { report(Status::MemoryFault, "control runs off the end of the code"); }},
      {s_trap, trap},
      {s_sethalt, halt},
      {s_sendmsghalt, halt},

      {s_barrier, barrier},
      {s_barrier_signal, signalBarrier},
      {s_barrier_signal_isfirst, signalBarrier},
      {s_barrier_wait, awaitBarrier},

      {s_waitcnt, waitForCounts},
      {s_wait_idle, waitForAll},
      {s_waitcnt_vmcnt, waitFor<Queue::Vector>},
      {s_waitcnt_lgkmcnt, [](Wave& wave, const Step& step) { waitForLgkm(wave, countOf(wave, step)); }},
      {s_wait_loadcnt, waitFor<Queue::Vector>},
      {s_wait_samplecnt, waitFor<Queue::Sample>},
      {s_wait_expcnt, waitFor<Queue::Export>},
      {s_waitcnt_expcnt, waitFor<Queue::Export>},
      {s_wait_dscnt, waitFor<Queue::Lds>},
      {s_wait_kmcnt, waitFor<Queue::Scalar>},
      {s_wait_loadcnt_dscnt, waitForLoadsAndLds},
      {s_wait_storecnt_dscnt, waitFor<Queue::Lds>},

      {s_memtime, readClock},
      {s_memrealtime, readClock},
      {s_get_waveid_in_workgroup, [](Wave& wave, const Step& step) { reply(wave, step, wave.index); }},
      {s_sendmsg, sendMessage},
      {s_sendmsg_rtn_b32, sendMessageForReply},
      {s_sendmsg_rtn_b64, sendMessageForReply},

      {s_getreg_b32, getRegister},
      {s_setreg_b32, setRegister},
      {s_setreg_imm32_b32, setRegister},
      {s_round_mode, setModeField<0>},
      {s_denorm_mode, setModeField<4>},
      {s_set_gpr_idx_on, startIndexing},
      {s_set_gpr_idx_off, [](Wave& wave, const Step&) { wave.mode.bits &= ~Mode::indexesVgprs; }},
  });
  // Hints, and waits for what no register depends on.
  for (Opcode opcode : {s_nop,
                        v_nop,
                        ds_nop,
                        s_sleep,
                        s_sleep_var,
                        s_wakeup,
                        s_setprio,
                        s_clause,
                        s_delay_alu,
                        s_waitcnt_depctr,
                        s_set_inst_prefetch_distance,
                        s_icache_inv,
                        s_incperflevel,
                        s_decperflevel,
                        s_ttracedata,
                        s_ttracedata_imm,
                        s_prefetch_data,
                        s_buffer_prefetch_data,
                        s_waitcnt_vscnt,
                        s_wait_storecnt,
                        s_wait_bvhcnt})
    table[opcode].handler = doNothing;
}

} // namespace swell::emulator
