#pragma once

// The parts of launch files that describe images, samplers and shaders: see docs/launch-files.md.

#include "emulator/graphics/shader.h"
#include "emulator/graphics/textures.h"
#include "emulator/launch_field.h"

namespace swell::emulator {

Image parseImage(const Field& field);
Sampler parseSampler(const Field& field);
ShaderInput parseShader(const Field& field, std::string_view folder);

llvm::json::Object toJson(const Image& image);
llvm::json::Object toJson(const Sampler& sampler);
llvm::json::Object toJson(const ShaderInput& shader);

} // namespace swell::emulator
