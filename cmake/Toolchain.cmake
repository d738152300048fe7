# Compiler settings, and LLVM as a statically linked reader and utility library.

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

# The emulator and the constant folder need each floating-point operation rounded as written.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -ffp-contract=off -ffunction-sections -fdata-sections)
# libstdc++ 12's own std::stable_sort trips this warning in Clang.
add_compile_options($<$<CXX_COMPILER_ID:Clang>:-Wno-deprecated-declarations>)
add_link_options(LINKER:--gc-sections LINKER:--as-needed)

if(SWELL_PROFILE)
  # Code that has changed since the profile was taken is compiled as usual.
  add_compile_options(-fprofile-use=${SWELL_PROFILE} -Wno-backend-plugin -flto=thin)
  add_link_options(-flto=thin -fuse-ld=lld-22)
endif()

if(SWELL_SANITIZE OR SWELL_FUZZERS)
  set(CMAKE_CXX_FLAGS_RELEASE "-O1 -DNDEBUG -gline-tables-only -D_GLIBCXX_ASSERTIONS")
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all)
  add_link_options(-fsanitize=address,undefined)
endif()
if(SWELL_FUZZERS)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()

find_package(LLVM 22.1 REQUIRED CONFIG HINTS /usr/lib/llvm-22)
include_directories(SYSTEM ${LLVM_INCLUDE_DIRS})
# LLVM names shared libraries by their paths, which a static link refuses, and Z3, which nothing here uses.
set_target_properties(LLVMSupport PROPERTIES INTERFACE_LINK_LIBRARIES "LLVMDemangle;z;zstd;m;${CMAKE_DL_LIBS}")

# Parsing these is half the work of compiling a typical source.
set(swell_precompiled_headers
  <algorithm> <array> <bit> <bitset> <cmath> <functional> <map> <memory> <optional> <span> <string> <vector>
  <llvm/ADT/APFloat.h> <llvm/ADT/ArrayRef.h> <llvm/ADT/DenseMap.h> <llvm/ADT/STLExtras.h> <llvm/ADT/SmallVector.h>
  <llvm/ADT/StringExtras.h> <llvm/ADT/StringMap.h> <llvm/Support/Allocator.h> <llvm/Support/Error.h>
  <llvm/Support/MathExtras.h>)
if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  # With a time stamp, or the absolute path that CMake would add, ccache could not serve another build folder.
  add_compile_options("SHELL:-Xclang -fno-pch-timestamp")
  set(CMAKE_CXX_COMPILE_OPTIONS_USE_PCH -Xclang -include-pch -Xclang <PCH_FILE>)
endif()
