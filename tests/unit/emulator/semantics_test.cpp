#include "emulator/semantics/semantics.h"

#include <gtest/gtest.h>

namespace swell::emulator {
namespace {

using namespace target;

/// As docs/emulator.md lists them.
bool isLeftOut(Opcode opcode) {
  using enum Opcode;
  for (std::string_view part : {"_pck", "image_bvh", "ds_bvh", "gather4h", "gs_reg_rtn", "ds_gws_sema"})
    if (nameOf(opcode).find(part) != std::string_view::npos)
      return true;
  return opcode == ds_gws_init || opcode == ds_ordered_count || opcode == s_barrier_init || opcode == s_barrier_leave ||
         opcode == s_get_barrier_state || opcode == global_load_tr_b64 || opcode == image_msaa_load_x;
}

TEST(Semantics, CoverTheInstructionTable) {
  for (unsigned number = 1; number < opcodeCount; ++number)
    EXPECT_EQ(semanticsOf(Opcode(number)).handler == nullptr, isLeftOut(Opcode(number))) << nameOf(Opcode(number));
}

} // namespace
} // namespace swell::emulator
