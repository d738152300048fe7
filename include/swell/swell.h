/// swell: compiles LLVM IR for AMD GPUs, in process.
///
/// Every function may be called from any thread. Options may be shared by compilations that run at the same time, as
/// long as none of them is changed meanwhile. The library never prints and never exits.

#ifndef SWELL_SWELL_H
#define SWELL_SWELL_H

#include <stddef.h>
#include <stdint.h>

#define SWELL_API __attribute__((visibility("default")))

#ifdef __cplusplus
extern "C" {
#endif

// NOLINTBEGIN(modernize-use-using): this header is C.

/// How to compile.
typedef struct swell_options swell_options;

/// What a compilation gave: code or an error. It owns every pointer that is read from it.
typedef struct swell_result swell_result;

/// What a kernel takes from the hardware, with all that it calls. Later versions add fields only at the end.
typedef struct swell_kernel {
  const char* name;
  uint32_t sgprs;
  uint32_t vgprs; ///< with the accumulation registers, where they share one file
  uint32_t agprs;
  uint32_t lds_bytes;
  uint32_t scratch_bytes; ///< for each work-item
  uint32_t dynamic_stack; ///< 1 if the stack may grow beyond that
  uint32_t spilled_sgprs;
  uint32_t spilled_vgprs;
  uint32_t code_bytes;
  uint32_t occupancy; ///< in waves for each SIMD; 0 if its dynamic LDS is of unknown size, or does not fit
} swell_kernel;

// NOLINTEND(modernize-use-using)

/// The library's version, such as "1.2.3".
SWELL_API const char* swell_version(void);

/// Text that differs between any two builds whose code differs: the key for a cache of compiled code.
SWELL_API const char* swell_build_id(void);

/// Options with their defaults; null if memory has run out.
SWELL_API swell_options* swell_options_create(void);
SWELL_API void swell_options_destroy(swell_options* options);

/// Sets an option. It returns null, or a message that lasts until the next call with these options.
///
///   name         value                                        default
///   mcpu         a processor or target id                     the module's target-cpu
///   mtriple      a triple                                     the module's, or amdgcn-amd-amdhsa
///   mattr        features, as in "+wavefrontsize64,-xnack"    none
///   O            0 to 3                                       2
///   optimize     1 if the IR is as a front end emits it       0
///   link         a device library's path; each adds one       none
///   fp-contract  fast, on or off                              on
///   filetype     hsaco, obj or asm                            hsaco
///   assembly     1 to get the assembly as well                0
///   dynamic-lds  the bytes that a launch adds, for occupancy  unknown
///   threads      a number; 0 for as many as help              1
///   trusted      1 to read bitcode in this process            0
///   verify       1 to check the result of each pass           0
SWELL_API const char* swell_options_set(swell_options* options, const char* name, const char* value);

/// Compiles `size` bytes of IR, as text or bitcode. `options` may be null. It returns null only if memory has run out.
///
/// Damaged bitcode can crash LLVM's reader, so bitcode, and any module with libraries, is compiled in a child process,
/// made by `fork`, unless the option `trusted` is set.
SWELL_API swell_result* swell_compile(const void* ir, size_t size, const swell_options* options);
SWELL_API void swell_result_destroy(swell_result* result);

/// Why the compilation failed, or null if it did not. It takes a null result too.
SWELL_API const char* swell_result_error(const swell_result* result);

/// The output, with its size in `*size`.
SWELL_API const void* swell_result_code(const swell_result* result, size_t* size);

/// The assembly, if the option `assembly` asked for it; else "".
SWELL_API const char* swell_result_assembly(const swell_result* result);

/// The module's kernels, in its order. An index past the last gives null.
SWELL_API size_t swell_result_kernel_count(const swell_result* result);
SWELL_API const swell_kernel* swell_result_kernel(const swell_result* result, size_t index);

#ifdef __cplusplus
}
#endif

#endif
