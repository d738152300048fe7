// The extension module under the `swell` package. It works on bytes; the package turns them into Python's types.

#include "driver/driver.h"
#include "emulator/launch.h"
#include "support/error.h"
#include "support/version.h"

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

namespace {

namespace nb = nanobind;
using namespace swell;
using emulator::LaunchArgument;

/// A range of the host's memory that the kernel sees as one region.
using Region = nb::ndarray<uint8_t, nb::ndim<1>, nb::c_contig, nb::device::cpu>;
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

/// A kernel of a code object, ready to run.
class Kernel {
public:
  Kernel(const nb::bytes& code, const std::string& name)
      : program(makeProgram(emulator::CodeObject::parse(bytesOf(code)))),
        kernel(codeObjectOf(*program).findKernel(name)) {
    if (!kernel)
      fail("the code object has no kernel '", name, "'");
  }

  std::vector<uint32_t> argumentSizes() const {
    std::vector<uint32_t> sizes;
    for (const emulator::KernelArgument& argument : kernel->arguments)
      if (!argument.isHidden())
        sizes.push_back(argument.size);
    return sizes;
  }

  /// Returns the instructions executed. The regions are updated only if the kernel completes.
  uint64_t run(const emulator::Dispatch& dispatch, const std::vector<Region>& regions,
               const std::vector<Argument>& arguments, uint64_t instructionLimit) const {
    emulator::Device device;
    std::vector<uint64_t> addresses;
    for (size_t index = 0; index < regions.size(); ++index) {
      addresses.push_back(device.memory.allocate(regions[index].size(), concat("array ", index)).address);
      device.memory.write(addresses.back(), {regions[index].data(), regions[index].size()});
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

    nb::gil_scoped_release released;
    emulator::LoadedProgram loaded = device.load(program);
    emulator::Outcome outcome = device.run(loaded, *kernel, bindArguments(launch, *kernel, device.memory).dispatch,
                                           {.instructionLimit = instructionLimit});
    if (!outcome.completed())
      fail(outcome.report);
    for (size_t index = 0; index < regions.size(); ++index)
      device.memory.read(addresses[index], {regions[index].data(), regions[index].size()});
    return outcome.instructions;
  }

private:
  std::shared_ptr<emulator::Program> program;
  const emulator::Kernel* kernel;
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
  module.attr("VALUE") = value;
  module.attr("LOCAL") = local;
  module.def("compile", compile);
  nb::class_<Kernel>(module, "Kernel")
      .def(nb::init<const nb::bytes&, const std::string&>())
      .def("argument_sizes", &Kernel::argumentSizes)
      .def("run", [](const Kernel& kernel, std::array<uint32_t, 3> grid, std::array<uint32_t, 3> block,
                     unsigned dimensions, uint32_t dynamicLds, const std::vector<Region>& regions,
                     const std::vector<Argument>& arguments, uint64_t limit) {
        return kernel.run({.grid = grid, .block = block, .dimensions = dimensions, .dynamicLdsBytes = dynamicLds},
                          regions, arguments, limit);
      });
}
