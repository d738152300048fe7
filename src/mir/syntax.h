#pragma once

// The words of a listing, which the printer and the parser share.

#include "ir/syntax.h"
#include "mir/function.h"
#include "target/syntax/syntax.h"

namespace swell::mir::syntax {

constexpr std::string_view pseudoNames[] = {
    // clang-format off
    "", "entry", "phi", "copy", "join", "split", "address", "call", "assembly", "schedule_barrier", "schedule_group",
    "get_live_lanes", "set_live_lanes", "end_unless_scc",
    "parallel_copy", "transfer",
    "jump", "branch_on_scc", "branch_on_lanes", "branch_on_exec", "return", "tail_call", "unreachable",
    // clang-format on
};
static_assert(std::size(pseudoNames) == size_t(Pseudo::Unreachable) + 1);

constexpr std::string_view bankNames[] = {"s", "v", "a"};
constexpr std::string_view slotNames[] = {"sslot", "vslot", "aslot"};
constexpr std::string_view encodingNames[] = {"native", "vop3", "sdwa", "dpp16", "dpp8", "vop3_dpp16", "vop3_dpp8"};
constexpr std::string_view modeNames[] = {"function", "any", "f32_denormals"};
constexpr std::string_view kindNames[] = {"kernel", "shader", "callable"};
constexpr std::string_view denormalNames[] = {"flushed", "inputs_kept", "results_kept", "kept", "dynamic"};
constexpr std::string_view spaceSetNames[] = {"none",    "global",         "lds",         "global_lds",
                                              "scratch", "global_scratch", "lds_scratch", "all"};

constexpr Field<Instruction> instructionFields[] = {
    SWELL_FIELD("imm", modifiers.immediate),
    SWELL_FIELD("neg", modifiers.neg),
    SWELL_FIELD("abs", modifiers.abs),
    SWELL_FIELD("op_sel", modifiers.opSel),
    SWELL_FIELD("op_sel_hi", modifiers.opSelHi),
    SWELL_FIELD("omod", modifiers.omod),
    SWELL_FIELD("clamp", modifiers.clamp),
    SWELL_FIELD("offen", modifiers.offen),
    SWELL_FIELD("idxen", modifiers.idxen),
    SWELL_FIELD("addr64", modifiers.addr64),
    SWELL_FIELD("gds", modifiers.gds),
    SWELL_FIELD("tfe", modifiers.texelFail),
    SWELL_FIELD("cache", modifiers.cachePolicy),
    SWELL_FIELD("row_mask", modifiers.rowMask),
    SWELL_FIELD("bank_mask", modifiers.bankMask),
    SWELL_FIELD("bound_ctrl", modifiers.boundControl),
    SWELL_FIELD("fi", modifiers.fetchInactive),
    SWELL_FIELD("sext", modifiers.sdwaSignExtend),
    SWELL_FIELD("dst_unused", modifiers.sdwaUnused, target::syntax::sdwaUnusedModes),
    SWELL_FIELD("dst_sel", modifiers.sdwaResult, target::syntax::sdwaSelects),
    SWELL_FIELD("src0_sel", modifiers.sdwaSource0, target::syntax::sdwaSelects),
    SWELL_FIELD("src1_sel", modifiers.sdwaSource1, target::syntax::sdwaSelects),
    SWELL_FIELD("extra", modifiers.extra),
    SWELL_FIELD("encoding", encoding, encodingNames),
    SWELL_FIELD("mode", mode, modeNames),
    SWELL_FIELD("aux", auxiliary),
    SWELL_FIELD("implicit", implicitSources),
    SWELL_FIELD("merges_lanes", mergesLanes),
    SWELL_FIELD("ordered", ordered),
    SWELL_FIELD("optional", optionalWait),
    SWELL_FIELD("got", throughGot),
    SWELL_FIELD("absolute", isAbsolute),
    SWELL_FIELD("changes_lanes", changesLanes),
};

constexpr Field<ir::Footprint> footprintFields[] = {
    SWELL_FIELD("spaces", spaces, spaceSetNames),
    SWELL_FIELD("writes", writes),
    SWELL_FIELD("ordered", isOrdered),
    SWELL_FIELD("reads_global", alsoReadsGlobal),
    SWELL_FIELD("unclobbered", isUnclobbered),
    SWELL_FIELD("object", object),
    SWELL_FIELD("alias_scopes", scopes.member),
    SWELL_FIELD("noalias", scopes.excluded),
    SWELL_FIELD("base", base),
    SWELL_FIELD("begin", offsets.begin),
    SWELL_FIELD("end", offsets.end),
    SWELL_FIELD("lds_begin", addresses.begin),
    SWELL_FIELD("lds_end", addresses.end),
};

constexpr Field<Function> functionFields[] = {
    SWELL_FIELD("kind", kind, kindNames),
    SWELL_FIELD("convention", convention, ir::syntax::conventionNames),
    SWELL_FIELD("f32_denormals", f32Denormals, denormalNames),
    SWELL_FIELD("f16_f64_denormals", f16F64Denormals, denormalNames),
    SWELL_FIELD("sgprs", limits.sgprs),
    SWELL_FIELD("vgprs", limits.vgprs),
    SWELL_FIELD("waves", limits.waves),
    SWELL_FIELD("group_waves", limits.groupWaves),
    SWELL_FIELD("frame_bytes", frame.objectBytes),
    SWELL_FIELD("frame_align", frame.alignment),
    SWELL_FIELD("calls", frame.hasCalls),
    SWELL_FIELD("dynamic_objects", frame.hasDynamicObjects),
    SWELL_FIELD("stack_arguments", frame.hasIncomingArguments),
    SWELL_FIELD("whole_wave_vgprs", wholeWaveVgprs),
    SWELL_FIELD("scalar_pressure", scalarPressure),
};

} // namespace swell::mir::syntax
