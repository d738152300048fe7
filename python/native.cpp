// The extension module under the `swell` package. It works on bytes; the package turns them into Python's types.

#include "driver/driver.h"
#include "driver/identity.h"
#include "emulator/launch.h"
#include "import/reader_faults.h"
#include "support/error.h"
#include "support/version.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Object/ObjectFile.h>
#include <llvm/Support/Threading.h>
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <chrono>
#include <cstdio>

namespace {

namespace nb = nanobind;
using namespace swell;
using emulator::LaunchArgument;

/// A range of the host's memory that the kernel sees as one region, and what reports call it.
using Region = std::tuple<nb::ndarray<uint8_t, nb::ndim<1>, nb::c_contig, nb::device::cpu>, std::string>;
/// Likewise, where the kernel works in place: its address, its size, whether it is writable, and its name.
using SharedRegion = std::tuple<uintptr_t, size_t, bool, std::string>;
/// A kernel's parameter: its size, its kind, and its type as the IR or else OpenCL names it, if either is known.
using Parameter = std::tuple<uint32_t, std::string, std::string>;
/// An argument: the bytes of a value, or else an offset into a region, or else a size in LDS.
using Argument = std::tuple<nb::bytes, int64_t, uint64_t>;
constexpr int64_t value = -1;
constexpr int64_t local = -2;

std::span<const uint8_t> bytesOf(const nb::bytes& bytes) {
  return {static_cast<const uint8_t*>(bytes.data()), bytes.size()};
}

/// Names in a message, and what a kernel prints, may hold any bytes.
nb::object decode(std::string_view text) {
  return nb::steal(PyUnicode_DecodeUTF8(text.data(), text.size(), "backslashreplace"));
}

nb::tuple compile(const nb::bytes& ir, const std::map<std::string, std::string>& settings) {
  driver::Options options;
  options.findPressurePeaks = true;
  for (const auto& [name, setting] : settings)
    setOption(options, name, setting);
  std::string_view input(ir.c_str(), ir.size());
  driver::Output output = [&] {
    nb::gil_scoped_release released;
    return driver::compile(input, options);
  }();
  return nb::make_tuple(nb::bytes(output.bytes.data(), output.bytes.size()),
                        nb::bytes(output.assembly.data(), output.assembly.size()), printReportsAsJson(output.kernels));
}

/// What swell has recorded of a kernel's arguments: see `emit::listArgumentTypes`.
std::vector<std::string> recordedTypes(const nb::bytes& code, llvm::StringRef kernel) {
  auto file =
      llvm::expectedToOptional(llvm::object::ObjectFile::createELFObjectFile({{code.c_str(), code.size()}, ""}));
  if (!file)
    return {};
  for (const llvm::object::SectionRef& section : (*file)->sections()) {
    if (llvm::expectedToOptional(section.getName()) != ".swell.argument_types")
      continue;
    llvm::SmallVector<llvm::StringRef> strings;
    llvm::expectedToOptional(section.getContents()).value_or("").split(strings, '\0');
    for (size_t index = 0; index + 1 < strings.size(); index += 2)
      if (auto types = llvm::split(strings[index + 1], ','); strings[index] == kernel)
        return {types.begin(), types.end()};
  }
  return {};
}

/// Lets Python handle its signals, such as Ctrl-C's, and says whether a handler has raised.
class SignalCheck {
public:
  bool operator()() {
    // Another thread may take milliseconds to hand over the GIL.
    if (Clock::now() < next)
      return false;
    nb::gil_scoped_acquire acquired;
    next = Clock::now() + interval;
    return PyErr_CheckSignals() != 0;
  }

private:
  using Clock = std::chrono::steady_clock;
  static constexpr std::chrono::milliseconds interval{100};
  Clock::time_point next = Clock::now() + interval;
};

/// Reads a `swell._switches.Switches`.
emulator::Options optionsOf(nb::handle switches) {
  auto number = [&](const char* name) { return nb::cast<uint32_t>(switches.attr(name)); };
  auto isSet = [&](const char* name) { return bool(nb::bool_(switches.attr(name))); };
  emulator::Options options{.instructionLimit = nb::cast<uint64_t>(switches.attr("instruction_limit")),
                            .checkRules = isSet("rules"),
                            .checkLdsRaces = isSet("lds_races"),
                            .exactApproximations = isSet("exact"),
                            .dynamicStackBytes = number("dynamic_stack"),
                            .garbageSeed = number("seed"),
                            .isCancelled = SignalCheck(),
                            .threads = llvm::hardware_concurrency(number("threads")).compute_thread_count()};
  if (isSet("trace"))
    options.trace = [](std::string_view line) { std::fputs(concat(line, '\n').c_str(), stderr); };
  return options;
}

emulator::Dispatch dispatchOf(const nb::tuple& shape) {
  return {.grid = nb::cast<std::array<uint32_t, 3>>(shape[0]),
          .block = nb::cast<std::array<uint32_t, 3>>(shape[1]),
          .dimensions = nb::cast<unsigned>(shape[2]),
          .dynamicLdsBytes = nb::cast<uint32_t>(shape[3])};
}

/// A kernel of a code object, ready to run.
class Kernel {
public:
  Kernel(const nb::bytes& code, const std::string& name)
      : program(makeProgram(emulator::CodeObject::parse(bytesOf(code)))),
        kernel(codeObjectOf(*program).findKernel(name)) {
    if (!kernel)
      fail("the code object has no kernel '", name, "'");
    types = recordedTypes(code, name);
  }

  std::vector<Parameter> parameters() const {
    std::vector<Parameter> result;
    for (const emulator::KernelArgument& argument : kernel->arguments) {
      if (argument.isHidden())
        continue;
      const std::string& type = result.size() < types.size() ? types[result.size()] : argument.typeName;
      result.emplace_back(argument.size, argument.kind, llvm::isASCII(type) ? type : "");
    }
    return result;
  }

  /// Its VGPRs, its bytes of scratch, and its largest work-group.
  std::array<uint32_t, 3> resources() const {
    return {kernel->vgprCount, kernel->descriptor.scratchBytes, kernel->maxWorkGroupSize};
  }

  /// Returns the instructions executed. The regions are updated only if the kernel completes.
  uint64_t run(const nb::tuple& shape, const std::vector<Region>& regions, const std::vector<Argument>& arguments,
               nb::handle switches) const {
    emulator::Device device;
    std::vector<uint64_t> addresses;
    for (const auto& [array, name] : regions) {
      addresses.push_back(device.memory.allocate(array.size(), name).address);
      device.memory.write(addresses.back(), {array.data(), array.size()});
    }
    emulator::Launch launch{.dispatch = dispatchOf(shape)};
    for (const auto& [bytes, region, offset] : arguments) {
      LaunchArgument& argument = launch.arguments.emplace_back();
      if (region == local) {
        argument = {.kind = LaunchArgument::Kind::Local, .localBytes = uint32_t(offset)};
      } else if (region == value) {
        argument.bytes.assign(bytesOf(bytes).begin(), bytesOf(bytes).end());
      } else {
        auto address = std::bit_cast<std::array<uint8_t, 8>>(addresses.at(region) + offset);
        argument.bytes.assign(address.begin(), address.end());
      }
    }

    uint64_t instructions = execute(device, launch, switches);
    for (const auto& [region, address] : llvm::zip(regions, addresses))
      device.memory.read(address, {std::get<0>(region).data(), std::get<0>(region).size()});
    return instructions;
  }

  /// Likewise on the host's own memory, at its own addresses.
  uint64_t runInPlace(const nb::tuple& shape, const std::vector<SharedRegion>& regions,
                      const std::vector<nb::bytes>& arguments, nb::handle switches) const {
    emulator::Device device(emulator::besideHostMemory);
    for (const auto& [address, size, isWritable, name] : regions)
      device.memory.share(address, {std::bit_cast<uint8_t*>(address), size}, name).writable = isWritable;
    emulator::Launch launch{.dispatch = dispatchOf(shape)};
    for (const nb::bytes& bytes : arguments)
      launch.arguments.push_back({.bytes = {bytesOf(bytes).begin(), bytesOf(bytes).end()}});
    return execute(device, launch, switches);
  }

private:
  uint64_t execute(emulator::Device& device, const emulator::Launch& launch, nb::handle switches) const {
    emulator::Options options = optionsOf(switches);
    std::array<std::string, 2> printed;
    options.print = [&](std::string_view text, bool isError) { printed[isError] += text; };
    emulator::Outcome outcome = [&] {
      nb::gil_scoped_release released;
      emulator::LoadedProgram loaded = device.load(program);
      return device.run(loaded, *kernel, bindArguments(launch, *kernel, device.memory).dispatch, options);
    }();
    if (outcome.status == emulator::Status::Cancelled)
      throw nb::python_error();
    for (const auto& [text, stream] : llvm::zip(printed, std::array{"stdout", "stderr"}))
      if (!text.empty())
        nb::module_::import_("sys").attr(stream).attr("write")(decode(text));
    if (!outcome.completed())
      fail(outcome.report);
    return outcome.instructions;
  }

  std::shared_ptr<emulator::Program> program;
  const emulator::Kernel* kernel;
  std::vector<std::string> types;
};

} // namespace

NB_MODULE(_native, module) {
  static nb::handle error = module.attr("Error") =
      nb::steal(PyErr_NewException("swell._native.Error", nullptr, nullptr));
  nb::register_exception_translator([](const std::exception_ptr& thrown, void*) {
    try {
      std::rethrow_exception(thrown);
    } catch (const Error& problem) {
      PyErr_SetObject(error.ptr(), decode(problem.what()).ptr());
    }
  });
  module.attr("version") = version;
  module.attr("build_id") = driver::buildId;
  module.attr("VALUE") = value;
  module.attr("LOCAL") = local;
  module.def("compile", compile);
  module.def("is_bitcode", [](const nb::bytes& ir) { return import::isBitcode({ir.c_str(), ir.size()}); });
  module.def("round_to", [](std::string_view name, double number) {
    emulator::ElementType type = emulator::findElementType(name).value();
    uint64_t bits = floatBits(type, number);
    return std::tuple(bits, floatValue(type, bits));
  });
  module.def("describe_processor", [](std::string_view name) {
    const emulator::Processor* processor = emulator::findProcessor(name);
    if (!processor)
      fail("'", name, "' is not a processor that the emulator knows");
    return std::tuple(processor->has(emulator::Trait::Wave32) ? 32 : 64, processor->ldsBytes);
  });
  nb::class_<Kernel>(module, "Kernel")
      .def(nb::init<const nb::bytes&, const std::string&>())
      .def("parameters", &Kernel::parameters)
      .def("resources", &Kernel::resources)
      .def("run", &Kernel::run)
      .def("run_in_place", &Kernel::runInPlace);
}
