// A stage's first two resource registers have the fields of a kernel descriptor's, so each stage gets a descriptor.
// [AMDGPUUsage: AMDPAL; Mesa: src/amd/registers]

#include "emulator/graphics/pal_metadata.h"

#include <llvm/BinaryFormat/MsgPackDocument.h>
#include <llvm/Support/Endian.h>

#include <map>

namespace swell::emulator {

namespace {

namespace msgpack = llvm::msgpack;

using Registers = std::map<uint64_t, uint32_t>;

constexpr uint32_t pixelInputEnables = 0xa1b3;
constexpr uint32_t pixelInputAddresses = 0xa1b4;
constexpr uint32_t stageEnables = 0xa2d5;

constexpr uint16_t wave32Property = 1 << 10;
constexpr uint16_t dynamicStackProperty = 1 << 11;

struct StageRow {
  Stage stage;
  llvm::StringRef key;
  uint32_t resources; ///< the number of the first of the two registers
  uint32_t wave32Register = 0;
  unsigned wave32Bit = 0;
};

constexpr StageRow stages[] = {
    {Stage::Compute, ".cs", 0x2e12, 0x2e00, 15},
    {Stage::Pixel, ".ps", 0x2c0a, 0xa1b6, 15},
    {Stage::Vertex, ".vs", 0x2c4a, stageEnables, 23},
    {Stage::Geometry, ".gs", 0x2c8a, stageEnables, 22},
    {Stage::Export, ".es", 0x2cca},
    {Stage::Hull, ".hs", 0x2d0a, stageEnables, 21},
    {Stage::Local, ".ls", 0x2d4a},
};

/// The keys of the pixel inputs from version 3 on, by their bits.
constexpr llvm::StringRef pixelInputs[] = {
    ".persp_sample_ena",  ".persp_center_ena",  ".persp_centroid_ena",  ".persp_pull_model_ena",
    ".linear_sample_ena", ".linear_center_ena", ".linear_centroid_ena", ".line_stipple_tex_ena",
    ".pos_x_float_ena",   ".pos_y_float_ena",   ".pos_z_float_ena",     ".pos_w_float_ena",
    ".front_face_ena",    ".ancillary_ena",     ".sample_coverage_ena", ".pos_fixed_pt_ena",
};

/// A part of the metadata, which may be missing.
struct Node {
  msgpack::DocNode node;

  bool is(msgpack::Type type) const { return !node.isEmpty() && node.getKind() == type; }

  Node operator[](llvm::StringRef key) {
    return is(msgpack::Type::Map) && node.getMap().find(key) != node.getMap().end() ? Node{node.getMap()[key]} : Node();
  }

  Node first() { return is(msgpack::Type::Array) && !node.getArray().empty() ? Node{node.getArray()[0]} : Node(); }

  uint32_t number() const {
    return is(msgpack::Type::UInt) ? uint32_t(node.getUInt()) : is(msgpack::Type::Boolean) && node.getBool();
  }

  std::string string() const { return is(msgpack::Type::String) ? node.getString().str() : ""; }
};

uint32_t inputMask(Node inputs) {
  uint32_t mask = 0;
  for (auto [bit, key] : llvm::enumerate(pixelInputs))
    mask |= inputs[key].number() << bit;
  return mask;
}

/// Version 3 names the fields that earlier ones pack into registers.
void packFields(Node pipeline, const StageRow& row, const Processor& processor, Registers& registers) {
  Node stage = pipeline[".hardware_stages"][row.key];
  if (!stage[".wavefront_size"].number())
    return;
  bool isWave32 = stage[".wavefront_size"].number() == 32;
  auto blocks = [&](llvm::StringRef key, unsigned size) { return (std::max(stage[key].number(), 1u) - 1) / size; };
  unsigned vgprBlock = isWave32 || processor.has(Trait::UnifiedRegisterFile) ? 8 : 4;
  registers[row.resources] = (blocks(".vgpr_count", vgprBlock) & 63) | (blocks(".sgpr_count", 8) & 15) << 6 |
                             stage[".float_mode"].number() << 12 | 1 << 21 | stage[".ieee_mode"].number() << 23;
  registers[row.resources + 1] = stage[".scratch_en"].number();
  registers[row.wave32Register] |= uint32_t(isWave32) << row.wave32Bit;
  registers[pixelInputEnables] = inputMask(pipeline[".graphics_registers"][".spi_ps_input_ena"]);
  registers[pixelInputAddresses] = inputMask(pipeline[".graphics_registers"][".spi_ps_input_addr"]);
}

void addStage(const StageRow& row, Node details, Registers& registers, CodeObject& object) {
  // Above these lie fields that differ from stage to stage.
  constexpr uint32_t commonFields = 0x00ff'ffff;
  bool hasWave32 = object.processor->has(Trait::Wave32);
  bool isWave32 = hasWave32 && (!row.wave32Register || registers[row.wave32Register] >> row.wave32Bit & 1);

  Kernel kernel{.name = details[".entry_point_symbol"].string()};
  if (kernel.name.empty())
    kernel.name = details[".entry_point"].string();
  kernel.descriptor.resources1 = registers[row.resources] & (row.stage == Stage::Compute ? UINT32_MAX : commonFields);
  kernel.descriptor.resources2 = registers[row.resources + 1];
  kernel.descriptor.resources3 = 63; // the metadata does not say where accumulation registers start
  kernel.descriptor.scratchBytes = details[".scratch_memory_size"].number();
  kernel.descriptor.properties =
      (isWave32 ? wave32Property : 0) | (details.is(msgpack::Type::Map) ? 0 : dynamicStackProperty);
  kernel.shader = {.stage = row.stage,
                   .inputAddresses = registers[pixelInputAddresses],
                   .inputEnables = registers[pixelInputEnables],
                   .statesWaveSize = !hasWave32 || row.wave32Register};
  if (const Symbol* function = object.findSymbol(kernel.name))
    placeShader(kernel, *function);
  else
    kernel.name.clear();
  object.kernels.push_back(std::move(kernel));
}

} // namespace

void readPalMetadata(std::string_view note, bool isMessagePack, CodeObject& object) {
  msgpack::Document document;
  Node pipeline;
  Registers registers;
  if (isMessagePack && document.readFromBlob(note, /*Multi=*/false))
    pipeline = Node{document.getRoot()}["amdpal.pipelines"].first();
  if (Node table = pipeline[".registers"]; table.is(msgpack::Type::Map))
    for (auto [number, value] : table.node.getMap())
      registers[Node{number}.number()] = Node{value}.number();
  for (size_t at = 0; !isMessagePack && at + 8 <= note.size(); at += 8)
    registers[llvm::support::endian::read32le(&note[at])] = llvm::support::endian::read32le(&note[at + 4]);

  for (const StageRow& row : stages) {
    packFields(pipeline, row, *object.processor, registers);
    if (registers.contains(row.resources))
      addStage(row, pipeline[".hardware_stages"][row.key], registers, object);
  }
}

Kernel unconstrainedShader(Stage stage, unsigned waveSize) {
  constexpr uint32_t allRegisters = 0x3ff;
  Kernel kernel{.shader = Shader{stage}};
  kernel.descriptor.resources1 = allRegisters;
  kernel.descriptor.resources2 = 1;
  kernel.descriptor.resources3 = 63;
  kernel.descriptor.properties = (waveSize == 32 ? wave32Property : 0) | dynamicStackProperty;
  return kernel;
}

void placeShader(Kernel& kernel, const Symbol& function) {
  kernel.name = function.name;
  kernel.descriptorOffset = function.offset;
  if (kernel.shader)
    kernel.shader->codeBytes = function.size;
}

} // namespace swell::emulator
