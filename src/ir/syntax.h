#pragma once

// The words of a listing, which the printer and the parser share.

#include "ir/module.h"
#include "support/listing.h"

namespace swell::ir::syntax {

constexpr std::string_view flagNames[] = {"nuw",      "nsw",     "exact",    "disjoint",  "nneg", "inbounds",
                                          "nonzero",  "nonnull", "nnan",     "ninf",      "nsz",  "arcp",
                                          "contract", "afn",     "reassoc",  "strict",    "tail", "musttail",
                                          "pure",     "scalar",  "noinline", "denormals", "taken"};
constexpr std::string_view accessNames[] = {
    "volatile",  "nontemporal",      "invariant",   "unclobbered", "sext",       "one-as",      "no-fine-grained",
    "no-remote", "ignore-denormals", "not-private", "last-use",    "skip-local", "skip-global", "unused"};
constexpr std::string_view spaceNames[] = {"flat",    "global",     "region", "local",    "constant",
                                           "private", "constant32", "buffer", "resource", "strided"};
constexpr std::string_view orderingNames[] = {"", "unordered", "monotonic", "acquire", "release", "acq_rel", "seq_cst"};
constexpr std::string_view scopeNames[] = {"singlethread", "wavefront", "workgroup", "agent", "system"};
constexpr std::string_view atomicNames[] = {"xchg", "add",      "sub",      "and",  "nand", "or",       "xor",
                                            "max",  "min",      "umax",     "umin", "fadd", "fsub",     "fmax",
                                            "fmin", "fmaximum", "fminimum", "inc",  "dec",  "sub_cond", "sub_sat"};
constexpr std::string_view conventionNames[] = {"callable", "graphics", "whole_wave", "chain",  "chain_preserve",
                                                "kernel",   "compute",  "pixel",      "vertex", "geometry",
                                                "hull",     "export",   "local"};
constexpr std::string_view extensionNames[] = {"none", "zero", "sign"};
constexpr std::string_view denormalNames[] = {"keep", "flush", "dynamic"};
constexpr std::string_view symbolKindNames[] = {"function", "variable", "alias"};

/// Whether an address space, a size and an alignment follow the operation's name.
constexpr bool showsAccess(Op op) {
  return op >= Op::Load && op <= Op::MemSet && op != Op::Fence;
}

/// Whether `#immediate` follows the operation's name.
constexpr bool showsImmediate(Op op) {
  return op == Op::Argument || op == Op::Input || op == Op::StackAddress || op == Op::Result || op == Op::Extract ||
         op == Op::IsFpClass || op == Op::FpTruncRound;
}

constexpr Field<Instruction> instructionFields[] = {
    SWELL_FIELD("space", memory.space, spaceNames),
    SWELL_FIELD("bytes", memory.bytes),
    {"align", [](const Instruction& it) { return it.memory.alignment(); },
     [](Instruction& it, uint64_t bytes) { it.memory.alignmentLog2 = std::countr_zero(bytes) % 64; }},
    SWELL_FIELD("offset", immediate),
    SWELL_FIELD("scope", memory.scope, scopeNames),
    SWELL_FIELD("atomic", memory.atomicOp, atomicNames),
    SWELL_FIELD("source-space", memory.sourceSpace, spaceNames),
    SWELL_FIELD("source-align-log2", memory.sourceAlignmentLog2),
    SWELL_FIELD("object", memory.object),
    SWELL_FIELD("alias-scopes", memory.scopes.member),
    SWELL_FIELD("noalias", memory.scopes.excluded),
    SWELL_FIELD("accuracy", accuracy),
    SWELL_FIELD("leading-zeros", knownLeadingZeros),
};

constexpr Field<Parameter> parameterFields[] = {
    SWELL_FIELD("argument", argument),
    SWELL_FIELD("offset", offset),
    SWELL_FIELD("space", pointerSpace, spaceNames),
    SWELL_FIELD("extend", extension, extensionNames),
    SWELL_FIELD("inreg", inRegister),
    SWELL_FIELD("noalias", noAlias),
    SWELL_FIELD("readonly", readOnly),
    SWELL_FIELD("sret", structReturn),
    SWELL_FIELD("byval", byValue),
    SWELL_FIELD("byref", byReference),
    SWELL_FIELD("bytes", pointeeBytes),
    SWELL_FIELD("align", pointeeAlignment),
    SWELL_FIELD("register", location),
};

constexpr Field<Function> functionFields[] = {
    SWELL_FIELD("f32-inputs", floatMode.f32.input, denormalNames),
    SWELL_FIELD("f32-results", floatMode.f32.output, denormalNames),
    SWELL_FIELD("f16-f64-inputs", floatMode.f16f64.input, denormalNames),
    SWELL_FIELD("f16-f64-results", floatMode.f16f64.output, denormalNames),
    SWELL_FIELD("ieee", floatMode.ieee),
    SWELL_FIELD("dx10-clamp", floatMode.dx10Clamp),
    SWELL_FIELD("strict", floatMode.strict),
    SWELL_FIELD("size-x", requiredWorkgroupSize[0]),
    SWELL_FIELD("size-y", requiredWorkgroupSize[1]),
    SWELL_FIELD("size-z", requiredWorkgroupSize[2]),
    SWELL_FIELD("min-size", minFlatWorkgroupSize),
    SWELL_FIELD("max-size", maxFlatWorkgroupSize),
    SWELL_FIELD("lds", abi.ldsBytes),
    SWELL_FIELD("dynamic-lds", abi.usesDynamicLds),
    SWELL_FIELD("stack-arguments", abi.incomingArgumentBytes),
};

constexpr Field<StackSlot> slotFields[] = {
    SWELL_FIELD("bytes", bytes),
    SWELL_FIELD("align", alignment),
};

constexpr Field<Symbol> symbolFields[] = {
    SWELL_FIELD("kind", kind, symbolKindNames),
    SWELL_FIELD("space", space, spaceNames),
    SWELL_FIELD("bytes", bytes),
    SWELL_FIELD("align", alignment),
    SWELL_FIELD("defined", isDefined),
    SWELL_FIELD("dso-local", isDsoLocal),
    SWELL_FIELD("interposable", isInterposable),
    SWELL_FIELD("constant", isConstant),
    SWELL_FIELD("address", ldsAddress),
};

constexpr Field<BlockData> blockFields[] = {SWELL_FIELD("unroll", unrollCount)};

} // namespace swell::ir::syntax
