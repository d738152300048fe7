// Compiles one module on eight threads at once, and expects the bytes that one thread gives.

#include <swell/swell.h>

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EXPECT(condition) ((condition) ? (void)0 : (fprintf(stderr, "line %d: %s\n", __LINE__, #condition), exit(1)))

enum { threadCount = 8, rounds = 50 };

static const char module[] = "define amdgpu_kernel void @invert(ptr addrspace(1) %data) {\n"
                             "  %id = call i32 @llvm.amdgcn.workitem.id.x()\n"
                             "  %place = getelementptr float, ptr addrspace(1) %data, i32 %id\n"
                             "  %x = load float, ptr addrspace(1) %place\n"
                             "  %y = fdiv float 1.0, %x\n"
                             "  store float %y, ptr addrspace(1) %place\n"
                             "  ret void\n"
                             "}";
static swell_options* options;
static const void* expected;
static size_t expectedSize;

static void* compileRepeatedly(void* unused) {
  for (int round = 0; round < rounds; ++round) {
    swell_result* result = swell_compile(module, strlen(module), options);
    EXPECT(!swell_result_error(result));
    size_t size;
    const void* code = swell_result_code(result, &size);
    EXPECT(size == expectedSize && memcmp(code, expected, size) == 0);
    swell_result_destroy(result);

    result = swell_compile(module, strlen(module) - 1, options);
    EXPECT(swell_result_error(result) && strstr(swell_result_error(result), "line 8"));
    swell_result_destroy(result);
  }
  return unused;
}

int main(void) {
  options = swell_options_create();
  EXPECT(!swell_options_set(options, "mcpu", "gfx942"));
  EXPECT(!swell_options_set(options, "assembly", "1"));
  EXPECT(strstr(swell_options_set(options, "filetype", "exe"), "hsaco"));
  EXPECT(strstr(swell_options_set(options, "colour", "red"), "no option 'colour'"));

  swell_result* result = swell_compile(module, strlen(module), options);
  EXPECT(!swell_result_error(result));
  expected = swell_result_code(result, &expectedSize);
  EXPECT(memcmp(expected, "\177ELF", 4) == 0);
  EXPECT(strstr(swell_result_assembly(result), "v_div_fixup_f32"));
  EXPECT(swell_result_kernel_count(result) == 1 && !swell_result_kernel(result, 1));
  EXPECT(strcmp(swell_result_kernel(result, 0)->name, "invert") == 0 && swell_result_kernel(result, 0)->occupancy == 8);

  pthread_t threads[threadCount];
  for (int index = 0; index < threadCount; ++index)
    EXPECT(pthread_create(&threads[index], NULL, compileRepeatedly, NULL) == 0);
  for (int index = 0; index < threadCount; ++index)
    pthread_join(threads[index], NULL);
  swell_result_destroy(result);
  swell_options_destroy(options);
  return 0;
}
