#pragma once

// One wave of a shader: what the stages around it give it, and take from it.

#include <array>
#include <cstdint>
#include <string>
#include <vector>

namespace swell::emulator {

/// The hardware's stages. A function is entered as its caller would enter it.
enum class Stage : uint8_t { Compute, Pixel, Vertex, Geometry, Export, Hull, Local, Function };

/// What PAL's metadata says about a stage beyond a kernel's descriptor.
struct Shader {
  Stage stage = Stage::Compute;
  uint64_t codeBytes = 0;      ///< a shader that returns values runs off its end, into the epilogue that a driver adds
  uint32_t inputAddresses = 0; ///< SPI_PS_INPUT_ADDR: the inputs of a pixel shader that take up VGPRs
  uint32_t inputEnables = 0;   ///< SPI_PS_INPUT_ENA: those that are filled
  bool statesWaveSize = false;
};

struct ShaderInput {
  std::vector<uint32_t> sgprs;              ///< from s0
  std::vector<std::vector<uint32_t>> vgprs; ///< from v0, each from lane 0; the other lanes hold garbage
  uint64_t exec = UINT64_MAX;
  std::vector<uint32_t> attributes; ///< the LDS that interpolation reads
  unsigned returnedSgprs = 0;
  unsigned returnedVgprs = 0;
};

using LaneValues = std::array<uint32_t, 64>;

struct Export {
  unsigned target = 0;
  unsigned channels = 0; ///< a bit for each dword; two channels of 16 bits count as one
  uint64_t lanes = 0;
  bool isDone = false;
  std::array<LaneValues, 4> values{};
};

struct ShaderOutput {
  std::vector<Export> exports;
  bool hasReturned = false; ///< rather than ended the wave; only then do the rest count
  uint64_t exec = 0;
  std::vector<uint32_t> sgprs;
  std::vector<LaneValues> vgprs;
};

/// All four lanes of each quad that has one in the mask.
constexpr uint64_t wholeQuads(uint64_t lanes) {
  return ((lanes | lanes >> 1 | lanes >> 2 | lanes >> 3) & 0x1111'1111'1111'1111) * 15;
}

/// As in assembly: `mrt0`, `pos1`, `param7`.
std::string exportTargetName(unsigned target);

} // namespace swell::emulator
