// The MessagePack note that describes kernels and their arguments to the runtime.

#include "emit/descriptor.h"

#include "emit/elf_file.h"
#include "support/text.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/BinaryFormat/MsgPackDocument.h>
#include <llvm/Support/MathExtras.h>
#include <llvm/Support/Regex.h>
#include <llvm/Support/raw_ostream.h>

namespace swell::emit {

using llvm::StringRef;
using llvm::msgpack::ArrayDocNode;
using llvm::msgpack::Document;
using llvm::msgpack::MapDocNode;
using target::Feature;

namespace {

/// What makes the runtime fill in a hidden argument.
enum class Condition : uint8_t { Always, UnlessAttribute, Printf, DynamicLds, NoApertureRegisters, QueuePointer };

struct HiddenArgument {
  StringRef kind;
  uint32_t offset;
  uint32_t bytes;
  Condition condition = Condition::Always;
  std::string_view attribute;
};

constexpr HiddenArgument hiddenArguments[] = {
    {"hidden_block_count_x", 0, 4},
    {"hidden_block_count_y", 4, 4},
    {"hidden_block_count_z", 8, 4},
    {"hidden_group_size_x", 12, 2},
    {"hidden_group_size_y", 14, 2},
    {"hidden_group_size_z", 16, 2},
    {"hidden_remainder_x", 18, 2},
    {"hidden_remainder_y", 20, 2},
    {"hidden_remainder_z", 22, 2},
    {"hidden_global_offset_x", 40, 8},
    {"hidden_global_offset_y", 48, 8},
    {"hidden_global_offset_z", 56, 8},
    {"hidden_grid_dims", 64, 2},
    {"hidden_printf_buffer", 72, 8, Condition::Printf},
    {"hidden_hostcall_buffer", target::hidden::hostcallBuffer, 8, Condition::UnlessAttribute, "amdgpu-no-hostcall-ptr"},
    {"hidden_multigrid_sync_arg", target::hidden::multigridSync, 8, Condition::UnlessAttribute,
     "amdgpu-no-multigrid-sync-arg"},
    {"hidden_heap_v1", target::hidden::heap, 8, Condition::UnlessAttribute, "amdgpu-no-heap-ptr"},
    {"hidden_default_queue", target::hidden::defaultQueue, 8, Condition::UnlessAttribute, "amdgpu-no-default-queue"},
    {"hidden_completion_action", target::hidden::completionAction, 8, Condition::UnlessAttribute,
     "amdgpu-no-completion-action"},
    {"hidden_dynamic_lds_size", 120, 4, Condition::DynamicLds},
    {"hidden_private_base", target::hidden::privateBase, 4, Condition::NoApertureRegisters},
    {"hidden_shared_base", target::hidden::sharedBase, 4, Condition::NoApertureRegisters},
    {"hidden_queue_ptr", target::hidden::queuePointer, 8, Condition::QueuePointer},
};

/// In version 4, each place has an entry. Where two claim it, the first that is wanted gets it.
constexpr HiddenArgument hiddenArgumentsOfVersion4[] = {
    {"hidden_global_offset_x", 0, 8},
    {"hidden_global_offset_y", 8, 8},
    {"hidden_global_offset_z", 16, 8},
    {"hidden_printf_buffer", 24, 8, Condition::Printf},
    {"hidden_hostcall_buffer", 24, 8, Condition::UnlessAttribute, "amdgpu-no-hostcall-ptr"},
    {"hidden_none", 24, 8},
    {"hidden_default_queue", 32, 8, Condition::UnlessAttribute, "amdgpu-no-default-queue"},
    {"hidden_none", 32, 8},
    {"hidden_completion_action", 40, 8, Condition::UnlessAttribute, "amdgpu-no-completion-action"},
    {"hidden_none", 40, 8},
    {"hidden_multigrid_sync_arg", 48, 8, Condition::UnlessAttribute, "amdgpu-no-multigrid-sync-arg"},
    {"hidden_none", 48, 8},
};

bool isWanted(const HiddenArgument& argument, const ir::Function& kernel) {
  switch (argument.condition) {
  case Condition::Always:
    return true;
  case Condition::UnlessAttribute:
    return !kernel.attribute(argument.attribute);
  case Condition::Printf:
    return !kernel.module->printfFormats.empty();
  case Condition::DynamicLds:
    return kernel.abi.usesDynamicLds ||
           std::ranges::count(kernel.kernelArguments, ir::AddressSpace::Local, &ir::KernelArgument::pointerSpace);
  case Condition::NoApertureRegisters:
    return !kernel.subtarget.has(Feature::ApertureRegisters);
  case Condition::QueuePointer:
    return kernel.abi.entry.inputs.has(target::ImplicitInput::QueuePointer);
  }
  return false;
}

StringRef valueKindOf(const ir::KernelArgument& argument) {
  StringRef type = argument.baseTypeName;
  if (StringRef(argument.typeQualifiers).contains("pipe"))
    return "pipe";
  if (type.size() > 6 && type.starts_with("image") && llvm::isDigit(type[5]) && type[6] == 'd' && type.ends_with("_t"))
    return "image";
  if (type == "sampler_t" || type == "queue_t")
    return type.drop_back(2);
  if (!argument.pointerSpace)
    return "by_value";
  return argument.pointerSpace == ir::AddressSpace::Local ? "dynamic_shared_pointer" : "global_buffer";
}

MapDocNode describeArgument(Document& document, const ir::KernelArgument& argument) {
  constexpr StringRef spaceNames[] = {"generic", "global", "region", "local", "constant", "private"};
  MapDocNode node = document.getMapNode();
  auto setIfKnown = [&](StringRef key, StringRef text) {
    if (!text.empty() && text != "none")
      node[key] = text;
  };
  if (!argument.name.empty())
    node[".name"] = StringRef(argument.name);
  setIfKnown(".type_name", argument.typeName);
  setIfKnown(".access", argument.accessQualifier);
  setIfKnown(".actual_access", argument.actualAccess);
  node[".offset"] = argument.offset;
  node[".size"] = argument.bytes;
  StringRef kind = valueKindOf(argument);
  node[".value_kind"] = kind;
  if (argument.pointerSpace == ir::AddressSpace::Local)
    node[".pointee_align"] = argument.pointeeAlignment;
  if ((kind == "global_buffer" || kind == "dynamic_shared_pointer") &&
      size_t(*argument.pointerSpace) < std::size(spaceNames))
    node[".address_space"] = spaceNames[size_t(*argument.pointerSpace)];
  for (StringRef key : {".is_const", ".is_restrict", ".is_volatile", ".is_pipe"})
    if (llvm::is_contained(llvm::split(argument.typeQualifiers, ' '), key.drop_front(4)))
      node[key] = true;
  return node;
}

ArrayDocNode describeArguments(Document& document, const ir::Function& kernel) {
  ArrayDocNode arguments = document.getArrayNode();
  for (const ir::KernelArgument& argument : kernel.kernelArguments)
    if (!argument.hidden)
      arguments.push_back(describeArgument(document, argument));
  using Table = std::span<const HiddenArgument>;
  uint32_t end = 0;
  for (const HiddenArgument& argument :
       kernel.module->codeObjectVersion == 4 ? Table(hiddenArgumentsOfVersion4) : Table(hiddenArguments)) {
    uint32_t offset = kernel.abi.hiddenArguments + argument.offset;
    if (offset < end || offset + argument.bytes > kernel.abi.kernargBytes || !isWanted(argument, kernel))
      continue;
    end = offset + argument.bytes;
    MapDocNode node = document.getMapNode();
    node[".offset"] = offset;
    node[".size"] = argument.bytes;
    node[".value_kind"] = argument.kind;
    arguments.push_back(node);
  }
  return arguments;
}

ArrayDocNode listOf(Document& document, std::span<const uint32_t> numbers) {
  ArrayDocNode list = document.getArrayNode();
  for (uint32_t number : numbers)
    list.push_back(document.getNode(number));
  return list;
}

/// What the source program said about the kernel.
void addAttributes(Document& document, MapDocNode& node, const ir::Function& kernel) {
  if (const auto& version = kernel.module->openclVersion) {
    node[".language"] = "OpenCL C";
    node[".language_version"] = listOf(document, *version);
  }
  if (kernel.requiredWorkgroupSize[0])
    node[".reqd_workgroup_size"] = listOf(document, kernel.requiredWorkgroupSize);
  if (kernel.workgroupSizeHint[0])
    node[".workgroup_size_hint"] = listOf(document, kernel.workgroupSizeHint);
  if (!kernel.vectorTypeHint.empty())
    node[".vec_type_hint"] = StringRef(kernel.vectorTypeHint);
  if (ir::SymbolId handle = kernel.module->symbols[kernel.symbol].runtimeHandle)
    node[".device_enqueue_symbol"] = StringRef(kernel.module->symbols[handle].name);
  if (kernel.attribute("uniform-work-group-size") == "true" && kernel.module->codeObjectVersion > 4)
    node[".uniform_work_group_size"] = 1u;
  if (kernel.attribute("device-init") || kernel.attribute("device-fini"))
    node[".kind"] = kernel.attribute("device-init") ? "init" : "fini";
  StringRef limits = kernel.attribute("amdgpu-max-num-workgroups").value_or("");
  for (StringRef key : {".max_num_workgroups_x", ".max_num_workgroups_y", ".max_num_workgroups_z"}) {
    auto [text, rest] = limits.split(',');
    if (uint32_t limit; !text.trim().getAsInteger(0, limit) && limit != 0 && limit != UINT32_MAX)
      node[key] = limit;
    limits = rest;
  }
}

MapDocNode describeKernel(Document& document, const ir::Function& kernel, const Usage& usage) {
  const target::Subtarget& subtarget = kernel.subtarget;
  MapDocNode node = document.getMapNode();
  node[".name"] = StringRef(kernel.name());
  node[".symbol"] = document.getNode(symbolName(kernel.module->symbols[kernel.symbol]) + ".kd", /*Copy=*/true);
  node[".args"] = describeArguments(document, kernel);
  node[".kernarg_segment_size"] = kernel.abi.kernargBytes;
  node[".kernarg_segment_align"] = kernel.abi.kernargAlignment;
  node[".group_segment_fixed_size"] = kernel.abi.ldsBytes;
  node[".private_segment_fixed_size"] = usage.stackBytes;
  if (kernel.module->codeObjectVersion > 4)
    node[".uses_dynamic_stack"] = usage.hasDynamicStack;
  node[".wavefront_size"] = unsigned(subtarget.waveSize);
  node[".max_flat_workgroup_size"] = kernel.maxFlatWorkgroupSize;
  node[".sgpr_count"] = usage.totalSgprs(subtarget);
  node[".vgpr_count"] = usage.totalVgprs(subtarget);
  node[".sgpr_spill_count"] = usage.own.spilledSgprs;
  node[".vgpr_spill_count"] = usage.own.spilledVgprs;
  if (subtarget.has(Feature::AccumulationRegisters))
    node[".agpr_count"] = usage.agprs;
  if (subtarget.generation >= target::Generation::Gfx10 && kernel.module->codeObjectVersion > 4)
    node[".workgroup_processor_mode"] = unsigned(!subtarget.has(Feature::CuMode));
  addAttributes(document, node, kernel);
  return node;
}

} // namespace

Definition describeModule(const ir::Module& module, std::span<const Usage> usages, std::string_view targetName,
                          bool withListing) {
  const std::array<uint32_t, 2> version = {1, module.codeObjectVersion == 4 ? 1u : 2u};
  constexpr std::array<char, 8> owner = {"AMDGPU"};
  Document document;
  MapDocNode root = document.getRoot().getMap(/*Convert=*/true);
  root["amdhsa.version"] = listOf(document, version);
  root["amdhsa.target"] = StringRef(targetName);
  ArrayDocNode kernels = root["amdhsa.kernels"].getArray(/*Convert=*/true);
  for (size_t index = 0; index < module.functions.size(); ++index)
    if (module.functions[index]->isKernel())
      kernels.push_back(describeKernel(document, *module.functions[index], usages[index]));
  for (const std::string& format : module.printfFormats)
    root["amdhsa.printf"].getArray(/*Convert=*/true).push_back(document.getNode(format));

  std::string blob;
  document.writeToBlob(blob);
  Definition note{.alignment = 4};
  appendRecord(note.bytes,
               llvm::ELF::Elf64_Nhdr{sizeof "AMDGPU", uint32_t(blob.size()), llvm::ELF::NT_AMDGPU_METADATA});
  appendRecord(note.bytes, owner);
  note.bytes += blob;
  note.size = llvm::alignTo(note.bytes.size(), 4);
  if (withListing) {
    std::string yaml;
    llvm::raw_string_ostream stream(yaml);
    document.toYAML(stream);
    // The assembler looks for its own comments and strings in the YAML. Where a name has any, the note stays data.
    if (!llvm::Regex(R"([;#"\]|''|/[/*])").match(yaml))
      note.listing = concat("\t.amdgpu_metadata\n", yaml, "\t.end_amdgpu_metadata\n");
  }
  return note;
}

} // namespace swell::emit
