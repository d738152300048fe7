#include "emulator/launch.h"
#include "support/error.h"

#include <gtest/gtest.h>

namespace swell::emulator {
namespace {

std::string errorOf(std::string_view json) {
  try {
    parseLaunches(json);
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

std::string errorWith(std::string_view fields) {
  return errorOf(concat(R"([{"kernel": "k", "grid": [1], "block": [1], )", fields, "}]"));
}

TEST(LaunchFile, ErrorsNameTheField) {
  const std::pair<std::string, std::string_view> errors[] = {
      {errorOf("[{"), "not JSON"},
      {errorOf(std::string(100000, '[')), "lists and objects are nested"},
      {errorOf(R"({"kernel": "k", "grid": [1]})"), "launch: the field 'block' is missing"},
      {errorOf(R"({"kernel": "k", "grid": [1, 0], "block": [1]})"), "launch.grid[1]: expected an integer from 1"},
      {errorWith(R"("arg": [])"), "launches[0]: unknown field 'arg'"},
      {errorWith(R"("args": [{"value": "123"}])"), "launches[0].args[0].value: expected two hex digits"},
      {errorWith(R"("args": [{"i8": [1, 128]}])"), "launches[0].args[0].i8[1]: expected an integer from -128 to 127"},
      {errorWith(R"("args": [{"u32": [1, 2], "size": 4}])"), "launches[0].args[0].size: expected an integer from 8"},
      {errorWith(R"("args": [{"buffer": {"f31": []}}])"), "launches[0].args[0].buffer: unknown type 'f31'"},
      {errorWith(R"("args": [{"file": "absent"}])"), "launches[0].args[0].file: cannot read"},
      {errorWith(R"("expect": [{"arg": 0, "u8": 1}])"), "launches[0].expect[0].arg: argument 0 is not a buffer"},
      {errorOf(" [ ] "), "the list has no launch"},
      {errorWith("\"expect\": [],\n\"e\\u0078pect\": []"), "line 2: the field 'expect' is given twice"},
      {errorWith(R"("args": [{"u8": 1}, {"u8": 1, "u8": 2}])"), "line 1: the field 'u8' is given twice"},
      {errorWith(R"("args": [{"f16": [65519, 65520]}])"),
       "launches[0].args[0].f16[1]: the number is too large for f16"},
      {errorWith(R"("args": [{"bf16": -1e39}])"), "launches[0].args[0].bf16: the number is too large for bf16"},
      {errorWith(R"("args": [{"f32": "1e39"}])"), "launches[0].args[0].f32: the number is too large for f32"},
      {errorWith(R"("args": [{"f64": 1e999}])"), "launches[0].args[0].f64: the number is too large for f64"},
      {errorWith(R"("args": [{"f64": ""}])"), "launches[0].args[0].f64: expected a number"},
      {errorWith(R"("args": [{"i8": "0x80"}])"), "launches[0].args[0].i8: expected an integer from -128 to 127"},
      {errorWith(R"("args": [{"u8": 1}], "expect": [{"arg": 0, "u8": []}])"),
       "launches[0].expect[0].u8: it has no elements"},
      {errorWith(R"("args": [{"u8": 1}], "expect": [{"arg": 0, "u8": 2, "atol": "inf"}])"),
       "launches[0].expect[0].atol: expected a finite"},
  };
  for (const auto& [actual, start] : errors)
    EXPECT_TRUE(actual.starts_with(start)) << actual;
}

TEST(LaunchFile, SignedIntegersMayBeStrings) {
  auto launches =
      parseLaunches(R"({"kernel": "k", "grid": [1], "block": [1], "args": [{"i8": ["0x10", "-0x80", "-1"]}]})");
  EXPECT_EQ(launches.at(0).arguments.at(0).bytes, (std::vector<uint8_t>{0x10, 0x80, 0xff}));
}

TEST(LaunchFile, ReadsWhatItPrints) {
  std::vector<Launch> launches = parseLaunches(printLaunches(parseLaunches(R"({
    "name": "a \"name\"\n", "kernel": "k", "grid": [8, 2], "block": [4], "offset": [18446744073709551615],
    "args": [{"f16": [1, "-inf"], "address": "0x1000"}, {"local": 12}, {"value": {"i16": -2}}],
    "memory": [{"address": 64, "data": "ab"}],
    "expect": [{"arg": 0, "f16": [2], "ulp": 1.5, "skip": [0]}]})")));
  const Launch& launch = launches.at(0);
  EXPECT_EQ(launch.name, "a \"name\"\n");
  EXPECT_EQ(launch.dispatch.dimensions, 2u);
  EXPECT_EQ(launch.dispatch.globalOffset[0], UINT64_MAX);
  EXPECT_EQ(launch.arguments.at(0).bytes, (std::vector<uint8_t>{0, 0x3c, 0, 0xfc}));
  EXPECT_EQ(launch.arguments.at(0).address, 0x1000u);
  EXPECT_EQ(launch.arguments.at(1).localBytes, 12u);
  EXPECT_EQ(launch.arguments.at(2).bytes, (std::vector<uint8_t>{0xfe, 0xff}));
  EXPECT_EQ(launch.memory.at(0).address, 64u);
  EXPECT_EQ(launch.expectations.at(0).ulps, 1.5);
}

} // namespace
} // namespace swell::emulator
