#include "emulator/semantics/semantics.h"

#include <gtest/gtest.h>

namespace swell::emulator {
namespace {

using namespace target;

/// As docs/emulator.md lists them.
bool isLeftOut(Opcode opcode) {
  using enum Opcode;
  const Format format = signatureOf(opcode).format;
  if (format == Format::Mimg || (format >= Format::Exp && format <= Format::Vinterp) || opcode == s_wait_event ||
      opcode == buffer_wbinvl1_sc || nameOf(opcode).ends_with("gs_reg_rtn"))
    return true;
  return propertiesOf(opcode).has(Flag::Formatted) || nameOf(opcode).starts_with("ds_gws_sema") ||
         opcode == ds_gws_init || opcode == ds_ordered_count || opcode == s_barrier_init || opcode == s_barrier_leave ||
         opcode == s_get_barrier_state || opcode == global_load_tr_b64;
}

TEST(Semantics, CoverTheInstructionTable) {
  for (unsigned number = 1; number < opcodeCount; ++number)
    EXPECT_EQ(semanticsOf(Opcode(number)).handler == nullptr, isLeftOut(Opcode(number))) << nameOf(Opcode(number));
}

} // namespace
} // namespace swell::emulator
