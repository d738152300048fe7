#pragma once

#include "select/context.h"

namespace swell::select {

/// Gives `machine` its name, kind, floating-point mode and register limits. It comes before selection.
void configure(const ir::Function& function, mir::Function& machine);

/// Selects what the calling conventions shape: inputs, addresses of symbols, calls, returns and the stack pointer.
class Abi {
public:
  explicit Abi(Context& context) : context(context) {}

  /// Emits the function's `Entry`.
  void enter();
  /// Selects `value`, if it is one of these things.
  bool select(ir::Value value);

private:
  void selectInput(ir::Value value);
  void selectAddress(ir::Value value);
  void selectCall(ir::Value call);
  void selectReturn(ir::Value ret);
  void selectChain(ir::Value call);
  void leave(mir::Pseudo how, llvm::SmallVectorImpl<mir::Operand>& sources);
  void selectDynamicAlloca(ir::Value value);
  void passOperands(ir::Value user, unsigned first, std::span<const ir::Parameter> parameters,
                    llvm::SmallVectorImpl<mir::Operand>& sources);
  mir::Operand laneAddress(target::OperandCode pointer);

  Context& context;
  llvm::SmallDenseMap<uint32_t, mir::Operand, 16> inputs; ///< by register
  mir::Operand returnAddress;
  ir::Value tailCall;
  Source exitLanes; ///< what EXEC must be as the function leaves, if it is to change
};

/// Whether `call` is a jump that never comes back, so that the function needs no frame for it.
bool isTailCall(const ir::Function& function, ir::Value call);

/// `source` in registers of `bank`, for an operand that is fixed or tied: any copy is made for it alone.
mir::Operand inOwnRegisters(Context& context, mir::Bank bank, const Source& source);

/// `mask` as the source of a move to EXEC.
mir::Operand movableMask(Context& context, const Source& mask);

/// Says where the one result of `producer` is, or each of several.
void defineResults(Context& context, ir::Value producer, llvm::ArrayRef<mir::Operand> results);

/// Parses inline assembly, and emits it with its constraints.
void selectInlineAssembly(Context& context, ir::Value value);

} // namespace swell::select
