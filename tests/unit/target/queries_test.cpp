#include "support/error.h"
#include "target/encoding/encoding.h"
#include "target/encoding/opcodes.h"
#include "target/isa/constants.h"
#include "target/isa/immediates.h"
#include "target/isa/operand_rules.h"
#include "target/model/occupancy.h"
#include "target/syntax/parser.h"
#include "target/syntax/printer.h"

#include <gtest/gtest.h>

#include <random>

namespace swell::target {
namespace {

TEST(Subtarget, TakesNicknamesTargetIdsAndFeatures) {
  EXPECT_EQ(targetId(makeSubtarget("fiji")), "gfx803");
  EXPECT_EQ(targetId(makeSubtarget("gfx90a:xnack-", "+sramecc")), "gfx90a:sramecc+:xnack-");
  EXPECT_EQ(makeSubtarget("gfx1030", "+wavefrontsize32,+wavefrontsize64").waveSize, 64);
  for (const char* id : {"gfx9000", "gfx1100:xnack+", "gfx900:xnack", "gfx900::"})
    EXPECT_THROW(makeSubtarget(id), Error) << id;
}

TEST(Subtarget, AGenericTargetIsTheWorstOfItsMembers) {
  Subtarget cdna = makeSubtarget("gfx9-4-generic");
  EXPECT_TRUE(cdna.has(Feature::CvtFp8Vop1Bug));
  EXPECT_FALSE(cdna.has(Feature::OcpFp8));
  EXPECT_EQ(cdna.processor->ldsBytes, 65536u);
  EXPECT_TRUE(cdna.has(Feature::LateMfmaResult));
  EXPECT_TRUE(makeSubtarget("gfx9-generic").has(Feature::HiddenSramecc));
  Subtarget rdna = makeSubtarget("gfx11-generic");
  EXPECT_TRUE(rdna.has(Feature::UserSgprInit16Bug));
  EXPECT_TRUE(rdna.has(Feature::ValuTransUseHazard));
  EXPECT_FALSE(rdna.has(Feature::ScalarFloat));
  EXPECT_EQ(rdna.processor->vgprsPerSimd, 512u);
}

TEST(Subtarget, FeaturesTakeAwayButNeverAdd) {
  Subtarget subtarget = makeSubtarget("gfx942", "-packed-fp32-ops,+dot8-insts,+vopd,-cvt-fp8-vop1-bug");
  EXPECT_FALSE(hasOpcode(subtarget, Opcode::v_pk_fma_f32));
  EXPECT_FALSE(hasOpcode(subtarget, Opcode::v_dot4_i32_iu8));
  EXPECT_FALSE(subtarget.has(Feature::DualIssue));
  EXPECT_TRUE(subtarget.has(Feature::CvtFp8Vop1Bug));
  EXPECT_EQ(applyFeatures(subtarget, "+packed-fp32-ops,,-pakced"), std::vector<std::string_view>{"-pakced"});
  EXPECT_TRUE(hasOpcode(subtarget, Opcode::v_pk_fma_f32));
  EXPECT_NO_THROW(applyFeatures(subtarget, "-gfx950-insts,-gfx10-insts"));
  EXPECT_THROW(applyFeatures(subtarget, "-gfx940-insts"), Error);
}

TEST(Matrices, ShapesFillTheirRegisters) {
  auto bitsOf = [](MatrixElement element) {
    constexpr unsigned bits[] = {0, 4, 8, 32, 8, 8, 8, 16, 16, 32, 32, 64};
    return bits[unsigned(element)];
  };
  for (unsigned number = 1; number < opcodeCount; ++number) {
    const OpcodeInfo& details = info(Opcode(number));
    if (!details.has(Flag::Matrix))
      continue;
    const MatrixShape& shape = details.matrix;
    unsigned bitsPerRegister = 32 * (hasOpcode(makeSubtarget("gfx1201"), Opcode(number)) ? 32 : 64);
    EXPECT_EQ(shape.blocks * shape.m * shape.n * bitsOf(shape.result), details.results[0].dwords * bitsPerRegister)
        << nameOf(Opcode(number));
    EXPECT_EQ(shape.blocks * shape.k * shape.n * bitsOf(shape.b), details.sources[1].dwords * bitsPerRegister)
        << nameOf(Opcode(number));
  }
}

TEST(Encoder, TakesWideLiteralsWhereTheProcessorDoes) {
  Subtarget subtarget = makeSubtarget("gfx1201");
  Instruction add{.opcode = Opcode::v_add_f64,
                  .modifiers = {.immediate = 0x400921fb},
                  .results = {Operand::registers(vgpr(0), 2)},
                  .sources = {Operand{code::wideLiteral, 2, 0x54442d18}, Operand::registers(vgpr(2), 2)}};
  EXPECT_TRUE(encodingProblem(subtarget, add));
  subtarget.features.set(static_cast<size_t>(Feature::WideLiterals));
  EXPECT_FALSE(encodingProblem(subtarget, add));
  EXPECT_EQ(toString(subtarget, add), "v_add_f64_e32 v[0:1], lit64(0x400921fb54442d18), v[2:3]");
  std::vector<uint32_t> words;
  encode(subtarget, add, words);
  // What llvm-mc makes of that line for gfx1250.
  EXPECT_EQ(words, (std::vector<uint32_t>{0x040004fe, 0x54442d18, 0x400921fb}));
  EXPECT_EQ(encodedSize(subtarget, add), 12u);
  EXPECT_EQ(decode(subtarget, words).value().instruction, add);
  EXPECT_FALSE(decode(makeSubtarget("gfx1201"), words));
}

TEST(Constants, MeanWhatTheirTypeSays) {
  Subtarget subtarget = makeSubtarget("gfx900");
  auto spell = [&](OperandType type, uint64_t bits) {
    std::string text;
    if (std::optional<Operand> operand = constantOperand(subtarget, type, bits)) {
      EXPECT_EQ(constantValue(type, *operand), bits);
      printOperand(text, *operand);
    }
    return text;
  };
  EXPECT_EQ(spell(OperandType::F16, 0x3c00), "1.0");
  EXPECT_EQ(spell(OperandType::I16, 0x3c00), "0x3c00");
  EXPECT_EQ(spell(OperandType::I16, 0xfff0), "-16");
  EXPECT_EQ(spell(OperandType::V2F16, 0x3c003c00), "0x3c003c00");
  EXPECT_EQ(spell(OperandType::F64, 0x4008000000000000), "0x40080000");
  EXPECT_EQ(spell(OperandType::F64, 0x4008000000000001), "");
  EXPECT_EQ(spell(OperandType::I64, 0x80000000), "");
  EXPECT_FALSE(inlineConstant(makeSubtarget("gfx700"), OperandType::F32, 0x3e22f983));
}

TEST(Occupancy, BudgetsAreTheMostThatKeepIt) {
  for (const Processor& processor : processors()) {
    Subtarget subtarget = makeSubtarget(processor);
    for (unsigned waves = 1; waves <= processor.maxWavesPerSimd; ++waves) {
      unsigned vgprs = vgprBudget(subtarget, waves);
      EXPECT_GE(occupancyForVgprs(subtarget, vgprs), waves);
      EXPECT_TRUE(vgprs == vgprBudget(subtarget, 1) || occupancyForVgprs(subtarget, vgprs + 1) < waves);
      unsigned sgprs = sgprBudget(subtarget, waves) + extraSgprs(subtarget, true, true);
      EXPECT_GE(occupancyForSgprs(subtarget, sgprs), std::min(waves, occupancyForSgprs(subtarget, 1)));
    }
  }
  EXPECT_EQ(vgprBudget(makeSubtarget("gfx1100"), 16), 96u);
  EXPECT_EQ(occupancyForWorkGroup(makeSubtarget("gfx900"), 256, 32768), 2u);
}

std::string reprint(std::string_view processor, std::string_view text) {
  Subtarget subtarget = makeSubtarget(processor);
  return toString(subtarget, parseAssembly(subtarget, text).back().instruction);
}

TEST(Parser, TakesOtherSpellings) {
  EXPECT_EQ(reprint("gfx1100", "top: /* old name */ ds_read_b32 v1, v[0] offset:4*(1+2) ; done"),
            "ds_load_b32 v1, v0 offset:12");
  EXPECT_EQ(reprint("gfx900", "V_ADD_F32 v0, neg(abs(v1)), 0x3f800000"), "v_add_f32_e64 v0, -|v1|, 1.0");
  EXPECT_EQ(reprint("gfx900", "s_waitcnt vmcnt(0) & lgkmcnt(1)"), "s_waitcnt vmcnt(0) lgkmcnt(1)");
  EXPECT_EQ(reprint("gfx900", "ds_swizzle_b32 v0, v1 offset:swizzle(SWAP,16)"), "ds_swizzle_b32 v0, v1 offset:16415");
}

TEST(Parser, RecordsPlaceholdersAndLabels) {
  Operand standIns[] = {Operand::registers(vgpr(0)), Operand::registers(sgpr(0))};
  std::vector<Statement> statements =
      parseAssembly(makeSubtarget("gfx1030"), "1: v_fmac_f32 $0, ${1}, v9\ns_branch 1b", standIns);
  ASSERT_EQ(statements.size(), 3u);
  EXPECT_EQ(statements[0].label, "1");
  EXPECT_EQ(statements[1].sourcePlaceholders, (std::array<int16_t, 5>{1, -1, 0, -1, -1}));
  EXPECT_EQ(statements[2].branchTarget, "1b");
}

TEST(Parser, RefusesWhatCannotBeEncoded) {
  for (const char* text : {"v_add_f32 v0, s0, s1", "v_add_f32 v0, v1", "s_mov_b64 s[1:2], 0", "v_mov_b32 v256, 0",
                           "s_nop 70000", ".word 0", "v_mov_b32 $0, 0", "ds_read_b32 v0, v1 offen"})
    EXPECT_THROW(reprint("gfx900", text), Error) << text;
  EXPECT_THROW(reprint("gfx900", "s_nop " + std::string(100000, '(') + "0"), Error);
}

TEST(Decoder, SurvivesAnyWordsAndAgreesWithTheEncoder) {
  std::mt19937 random(1);
  unsigned valid = 0;
  for (const char* processor : {"gfx700", "gfx803", "gfx950", "gfx1030", "gfx1100", "gfx1201"}) {
    Subtarget subtarget = makeSubtarget(processor);
    for (unsigned round = 0; round < 20000; ++round) {
      std::vector<uint32_t> words(5);
      for (uint32_t& word : words)
        word = random() & (random() | 0xff000000);
      std::optional<Decoded> decoded = decode(subtarget, words);
      if (!decoded || toString(subtarget, decoded->instruction).starts_with("v_dual") ||
          encodingProblem(subtarget, decoded->instruction))
        continue;
      words.clear();
      encode(subtarget, decoded->instruction, words);
      std::optional<Decoded> again = decode(subtarget, words);
      ASSERT_TRUE(again);
      ASSERT_EQ(toString(subtarget, again->instruction), toString(subtarget, decoded->instruction)) << processor;
      ++valid;
    }
  }
  EXPECT_GT(valid, 10000u);
}

} // namespace
} // namespace swell::target
