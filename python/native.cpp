// The extension module under the `swell` package. It works on bytes; the package turns them into Python's types.

#include "driver/driver.h"
#include "driver/identity.h"
#include "emulator/launch.h"
#include "import/reader_faults.h"
#include "support/error.h"
#include "support/version.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Object/ObjectFile.h>
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <chrono>

namespace {

namespace nb = nanobind;
using namespace swell;
using emulator::LaunchArgument;

/// A range of the host's memory that the kernel sees as one region, and what reports call it.
using Region = std::tuple<nb::ndarray<uint8_t, nb::ndim<1>, nb::c_contig, nb::device::cpu>, std::string>;
/// A kernel's parameter: its size, its kind, and its type as the IR or else OpenCL names it, if either is known.
using Parameter = std::tuple<uint32_t, std::string, std::string>;
/// An argument: the bytes of a value, or else an offset into a region, or else a size in LDS.
using Argument = std::tuple<nb::bytes, int64_t, uint64_t>;
constexpr int64_t value = -1;
constexpr int64_t local = -2;

std::span<const uint8_t> bytesOf(const nb::bytes& bytes) {
  return {static_cast<const uint8_t*>(bytes.data()), bytes.size()};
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

  /// Returns the instructions executed. The regions are updated only if the kernel completes.
  uint64_t run(const emulator::Dispatch& dispatch, const std::vector<Region>& regions,
               const std::vector<Argument>& arguments, uint64_t instructionLimit) const {
    emulator::Device device;
    std::vector<uint64_t> addresses;
    for (const auto& [array, name] : regions) {
      addresses.push_back(device.memory.allocate(array.size(), name).address);
      device.memory.write(addresses.back(), {array.data(), array.size()});
    }
    emulator::Launch launch{.dispatch = dispatch};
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

    emulator::Outcome outcome = [&] {
      nb::gil_scoped_release released;
      emulator::LoadedProgram loaded = device.load(program);
      return device.run(loaded, *kernel, bindArguments(launch, *kernel, device.memory).dispatch,
                        {.instructionLimit = instructionLimit, .isCancelled = SignalCheck()});
    }();
    if (outcome.status == emulator::Status::Cancelled)
      throw nb::python_error();
    if (!outcome.completed())
      fail(outcome.report);
    for (const auto& [region, address] : llvm::zip(regions, addresses))
      device.memory.read(address, {std::get<0>(region).data(), std::get<0>(region).size()});
    return outcome.instructions;
  }

private:
  std::shared_ptr<emulator::Program> program;
  const emulator::Kernel* kernel;
  std::vector<std::string> types;
};

} // namespace

NB_MODULE(_native, module) {
  // Names in a message may hold any bytes.
  static nb::handle error = module.attr("Error") =
      nb::steal(PyErr_NewException("swell._native.Error", nullptr, nullptr));
  nb::register_exception_translator([](const std::exception_ptr& thrown, void*) {
    try {
      std::rethrow_exception(thrown);
    } catch (const Error& problem) {
      std::string_view text = problem.what();
      PyErr_SetObject(error.ptr(), nb::steal(PyUnicode_DecodeUTF8(text.data(), text.size(), "backslashreplace")).ptr());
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
  nb::class_<Kernel>(module, "Kernel")
      .def(nb::init<const nb::bytes&, const std::string&>())
      .def("parameters", &Kernel::parameters)
      .def("run", [](const Kernel& kernel, std::array<uint32_t, 3> grid, std::array<uint32_t, 3> block,
                     unsigned dimensions, uint32_t dynamicLds, const std::vector<Region>& regions,
                     const std::vector<Argument>& arguments, uint64_t limit) {
        return kernel.run({.grid = grid, .block = block, .dimensions = dimensions, .dynamicLdsBytes = dynamicLds},
                          regions, arguments, limit);
      });
}
