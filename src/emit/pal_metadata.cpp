// PAL's metadata comes in three forms, and the front end's part chooses: a list of registers, MessagePack with a map of
// registers, and from version 3 MessagePack with named fields. Registers are or-ed into what the front end has set.

#include "emit/pal_metadata.h"

#include "emit/elf_file.h"
#include "emit/resources.h"
#include "support/error.h"

#include <llvm/BinaryFormat/MsgPackDocument.h>
#include <llvm/Support/AMDHSAKernelDescriptor.h>
#include <llvm/Support/Regex.h>

#include <map>

namespace swell::emit {
namespace {

using namespace llvm::amdhsa;
using enum ir::CallingConvention;
using llvm::msgpack::DocNode;
using llvm::msgpack::MapDocNode;
using target::Feature;
using target::Generation;

struct Stage {
  ir::CallingConvention convention;
  std::string_view name;
  uint32_t rsrc1;            ///< `rsrc2` follows it
  uint32_t memoryOrdered;    ///< its bit in `rsrc1`
  uint32_t wgpMode;          ///< likewise
  uint32_t waveSizeRegister; ///< and in it, the bit for wave32
  uint32_t wave32;
};

constexpr uint32_t stagesEnabled = 0xa2d5, pixelControl = 0xa1b6, dispatchInitiator = 0x2e00;
constexpr uint32_t pixelInputsEnabled = 0xa1b3, pixelInputsAllocated = 0xa1b4;

/// In the order of the oldest form's keys.
constexpr Stage stages[] = {
    {LocalShader, "ls", 0x2d4a},
    {HullShader, "hs", 0x2d0a, 1 << 24, 1 << 26, stagesEnabled, 1 << 21},
    {ExportShader, "es", 0x2cca},
    {GeometryShader, "gs", 0x2c8a, 1 << 25, 1 << 27, stagesEnabled, 1 << 22},
    {VertexShader, "vs", 0x2c4a, 1 << 27, 0, stagesEnabled, 1 << 23},
    {PixelShader, "ps", 0x2c0a, 1 << 25, 0, pixelControl, 1 << 15},
    {ComputeShader, "cs", 0x2e12, 0, 0, dispatchInitiator, 1 << 15},
};
constexpr const Stage& computeStage = stages[std::size(stages) - 1];

/// By bit.
constexpr const char* pixelInputNames[] = {
    ".persp_sample_ena",  ".persp_center_ena",  ".persp_centroid_ena",  ".persp_pull_model_ena",
    ".linear_sample_ena", ".linear_center_ena", ".linear_centroid_ena", ".line_stipple_tex_ena",
    ".pos_x_float_ena",   ".pos_y_float_ena",   ".pos_z_float_ena",     ".pos_w_float_ena",
    ".front_face_ena",    ".ancillary_ena",     ".sample_coverage_ena", ".pos_fixed_pt_ena"};

const Stage& stageOf(const ir::Function& function) {
  const Stage* found = std::ranges::find(stages, function.signature.convention, &Stage::convention);
  return found == std::end(stages) ? computeStage : *found;
}

Definition makeNote(std::string_view owner, uint32_t type, std::string_view contents) {
  Definition note{.alignment = 4};
  appendRecord(note.bytes, llvm::ELF::Elf64_Nhdr{uint32_t(owner.size() + 1), uint32_t(contents.size()), type});
  note.bytes += owner;
  note.bytes.resize(llvm::alignTo(note.bytes.size() + 1, 4));
  note.bytes += contents;
  note.size = llvm::alignTo(note.bytes.size(), 4);
  return note;
}

class Pipeline {
public:
  explicit Pipeline(const ir::Module& module) : isList(!module.palRegisters.empty()) {
    for (size_t index = 0; index + 1 < module.palRegisters.size(); index += 2)
      listed[module.palRegisters[index]] |= module.palRegisters[index + 1];
    if (!module.palMetadata.empty() && !document.readFromBlob(module.palMetadata, /*Multi=*/false))
      fail("amdgpu.pal.metadata.msgpack is not valid MessagePack");
    MapDocNode root = mapIn(document.getRoot());
    if (auto found = root.find("amdpal.version"); found != root.end() && found->second.isArray())
      for (unsigned index = 0; index < std::min<size_t>(found->second.getArray().size(), 2); ++index)
        version[index] = numberIn(found->second.getArray()[index]);
    DocNode& pipelines = root["amdpal.pipelines"];
    if (!pipelines.isEmpty() && !pipelines.isArray())
      refuseShape();
    pipeline = mapIn(pipelines.getArray(/*Convert=*/true)[0]);
  }

  void add(const ir::Function& function, const Usage& usage) {
    const ProgramResources resources = resourcesOf(function, usage);
    if (isEntryPoint(function.signature.convention))
      addEntryPoint(function, usage, resources);
    else if (function.signature.convention != Function)
      addFunction(function, usage, resources);
  }

  Definition write(bool withListing) {
    if (isList)
      return writeList();
    std::string blob;
    document.writeToBlob(blob);
    Definition note = makeNote("AMDGPU", llvm::ELF::NT_AMDGPU_METADATA, blob);
    if (withListing) {
      std::string yaml;
      llvm::raw_string_ostream stream(yaml);
      document.setHexMode();
      document.toYAML(stream);
      // The assembler looks for its own comments and strings in the YAML. Where a name has any, the note stays data.
      if (!llvm::Regex(R"([;#"\]|''|/[/*])").match(yaml))
        note.listing = concat("\t.amdgpu_pal_metadata\n", yaml, "\t.end_amdgpu_pal_metadata\n");
    }
    return note;
  }

private:
  [[noreturn]] static void refuseShape() {
    fail("amdgpu.pal.metadata.msgpack does not have the shape that PAL defines");
  }

  static MapDocNode mapIn(DocNode& node) {
    if (!node.isEmpty() && !node.isMap())
      refuseShape();
    return node.getMap(/*Convert=*/true);
  }

  static uint64_t numberIn(const DocNode& node) {
    return !node.isEmpty() && node.getKind() == llvm::msgpack::Type::UInt ? node.getUInt() : 0;
  }

  DocNode text(std::string_view string) { return document.getNode(llvm::StringRef(string), /*Copy=*/true); }
  bool hasNamedFields() const { return version[0] >= 3; }
  MapDocNode fieldsOf(const Stage& stage) {
    return mapIn(mapIn(pipeline[".hardware_stages"])[text(concat('.', stage.name))]);
  }

  void setBits(uint32_t address, uint32_t bits) {
    if (isList) {
      listed[address] |= bits;
      return;
    }
    DocNode& node = mapIn(pipeline[".registers"])[document.getNode(address)];
    node = numberIn(node) | bits;
  }

  void setProgramRegisters(const ir::Function& function, const ProgramResources& resources) {
    const Stage& stage = stageOf(function);
    if (&stage == &computeStage) {
      setBits(stage.rsrc1, resources.rsrc1);
      setBits(stage.rsrc1 + 1, resources.rsrc2 | toField(COMPUTE_PGM_RSRC2_GRANULATED_LDS_SIZE, resources.ldsBlocks));
      return;
    }
    // The stages agree with compute up to the IEEE bit.
    constexpr uint32_t commonBits = 2 * COMPUTE_PGM_RSRC1_GFX6_GFX11_ENABLE_IEEE_MODE - 1;
    setBits(stage.rsrc1, (resources.rsrc1 & commonBits) |
                             (resources.rsrc1 & COMPUTE_PGM_RSRC1_GFX10_PLUS_MEM_ORDERED ? stage.memoryOrdered : 0) |
                             (resources.rsrc1 & COMPUTE_PGM_RSRC1_GFX10_PLUS_WGP_MODE ? stage.wgpMode : 0));
    setBits(stage.rsrc1 + 1, resources.rsrc2 & COMPUTE_PGM_RSRC2_ENABLE_PRIVATE_SEGMENT);
  }

  void setModeFields(const ir::Function& function, const ProgramResources& resources) {
    MapDocNode fields = fieldsOf(stageOf(function));
    auto isSet = [&](uint32_t mask) { return (resources.rsrc1 & mask) != 0; };
    if (function.subtarget.has(Feature::IeeeModeBit))
      fields[".ieee_mode"] = function.floatMode.ieee;
    fields[".wgp_mode"] = isSet(COMPUTE_PGM_RSRC1_GFX10_PLUS_WGP_MODE);
    fields[".mem_ordered"] = isSet(COMPUTE_PGM_RSRC1_GFX10_PLUS_MEM_ORDERED);
    fields[".forward_progress"] = isSet(COMPUTE_PGM_RSRC1_GFX10_PLUS_FWD_PROGRESS);
    if (&stageOf(function) == &computeStage) {
      fields[".trap_present"] = false;
      fields[".excp_en"] = 0u;
    }
    fields[".lds_size"] = resources.ldsBlocks * ldsBlockBytes(function.subtarget);
  }

  void setPixelInputs(const ir::Function& function, const ProgramResources& resources) {
    const unsigned blocksPerUnit = function.subtarget.generation >= Generation::Gfx11 ? 2 : 1;
    const unsigned extraLds = llvm::divideCeil(resources.ldsBlocks, blocksPerUnit);
    if (!hasNamedFields()) {
      setBits(stageOf(function).rsrc1 + 1, extraLds << 8);
      setBits(pixelInputsEnabled, function.abi.pixelInputsEnabled);
      setBits(pixelInputsAllocated, function.abi.pixelInputsAllocated);
      return;
    }
    MapDocNode registers = mapIn(pipeline[".graphics_registers"]);
    registers[".ps_extra_lds_size"] = extraLds * blocksPerUnit * ldsBlockBytes(function.subtarget);
    for (auto [bit, name] : llvm::enumerate(pixelInputNames)) {
      mapIn(registers[".spi_ps_input_ena"])[name] = bool(function.abi.pixelInputsEnabled >> bit & 1);
      mapIn(registers[".spi_ps_input_addr"])[name] = bool(function.abi.pixelInputsAllocated >> bit & 1);
    }
  }

  void addEntryPoint(const ir::Function& function, const Usage& usage, const ProgramResources& resources) {
    constexpr uint32_t listedVgprs = 0x10000021, listedSgprs = 0x10000028, listedScratch = 0x10000044;
    const target::Subtarget& subtarget = function.subtarget;
    const Stage& stage = stageOf(function);
    MapDocNode fields = fieldsOf(stage);
    auto setCount = [&](const char* name, uint32_t firstKey, uint32_t count) {
      fields[name] = count;
      listed[firstKey + (&stage - stages)] |= count;
    };
    fields[".entry_point_symbol"] = text(function.name());
    if (version < std::array<uint64_t, 2>{3, 6})
      fields[".entry_point"] = text(concat("_amdgpu_", stage.name, "_main"));
    setCount(".vgpr_count", listedVgprs, resources.vgprs);
    setCount(".sgpr_count", listedSgprs, std::max(usage.totalSgprs(subtarget), 1u));
    setCount(".scratch_memory_size", listedScratch, llvm::alignTo(usage.stackBytes, 16));
    if (subtarget.has(Feature::AccumulationRegisters))
      fields[".agpr_count"] = usage.agprs;
    if (hasNamedFields()) {
      fields[".debug_mode"] = false;
      fields[".scratch_en"] = usage.usesScratch();
      setModeFields(function, resources);
    } else {
      setProgramRegisters(function, resources);
      if (subtarget.isWave32() && stage.wave32 && !function.isKernel())
        setBits(stage.waveSizeRegister, stage.wave32);
    }
    if (stage.convention == PixelShader)
      setPixelInputs(function, resources);
  }

  /// A function that shaders of other modules may call. It counts as part of the compute stage.
  void addFunction(const ir::Function& function, const Usage& usage, ProgramResources resources) {
    MapDocNode fields = mapIn(mapIn(pipeline[".shader_functions"])[text(function.name())]);
    fields[".stack_frame_size_in_bytes"] = usage.own.frameBytes;
    fields[".backend_stack_size"] = usage.own.frameBytes;
    fields[".lds_size"] = function.abi.ldsBytes;
    fields[".vgpr_count"] = resources.vgprs;
    fields[".sgpr_count"] = std::max(usage.totalSgprs(function.subtarget), 1u);
    hasNamedFields() ? setModeFields(function, resources) : setProgramRegisters(function, resources);
  }

  Definition writeList() const {
    std::string contents;
    std::string listing;
    for (auto [key, value] : listed) {
      appendRecord(contents, std::array{key, value});
      append(listing, listing.empty() ? "\t.amd_amdgpu_pal_metadata " : ",", Hex{key}, ',', Hex{value});
    }
    Definition note = makeNote("AMD", llvm::ELF::NT_AMD_PAL_METADATA, contents);
    note.listing = listing + '\n';
    return note;
  }

  bool isList;
  std::map<uint32_t, uint32_t> listed;
  llvm::msgpack::Document document;
  MapDocNode pipeline;
  std::array<uint64_t, 2> version{2, 6};
};

} // namespace

Definition describePipeline(const ir::Module& module, std::span<const Usage> usages, bool withListing) {
  Pipeline pipeline(module);
  for (size_t index = 0; index < module.functions.size(); ++index)
    pipeline.add(*module.functions[index], usages[index]);
  return pipeline.write(withListing);
}

} // namespace swell::emit
