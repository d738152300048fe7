// damage BITCODE COUNT: a host with signal handlers of its own compiles COUNT damaged copies, from several threads.

#include <swell/swell.h>

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { threadCount = 2, mostBytes = 1 << 20 };

static char bitcode[mostBytes];
static size_t size;
static unsigned count;
static swell_options* options;
static atomic_uint nextSeed, compiled, refused, faulted;

/// It shows in the host's working folder, since a child has none of the host's files.
static void onFault(int number) {
  symlink("ran", "handler");
  _exit(number);
}

static void* compileDamagedCopies(void* unused) {
  char* copy = malloc(size);
  for (unsigned seed; (seed = nextSeed++) < count;) {
    memcpy(copy, bitcode, size);
    for (int flips = 1 + rand_r(&seed) % 3; flips; --flips)
      copy[4 + rand_r(&seed) % (size - 4)] ^= (char)(1 << rand_r(&seed) % 8);
    swell_result* result = swell_compile(copy, size, options);
    const char* error = swell_result_error(result);
    ++*(!error ? &compiled : strstr(error, "LLVM's reader faulted") ? &faulted : &refused);
    if (error && strstr(error, "child process"))
      printf("unexplained: %s\n", error);
    swell_result_destroy(result);
  }
  free(copy);
  return unused;
}

static void describe(void) {
  swell_result* result = swell_compile(bitcode, size, options);
  size_t bytes;
  swell_result_code(result, &bytes);
  const swell_kernel* kernel = swell_result_kernel(result, 0);
  printf("%s: %zu bytes, %u registers\n", kernel->name, bytes, kernel->vgprs);
  swell_result_destroy(result);
}

int main(int argc, char** argv) {
  FILE* file = argc == 3 ? fopen(argv[1], "rb") : NULL;
  if (!file)
    return 2;
  size = fread(bitcode, 1, sizeof bitcode, file);
  count = atoi(argv[2]);
  signal(SIGSEGV, onFault);
  signal(SIGABRT, onFault);
  options = swell_options_create();
  swell_options_set(options, "mcpu", "gfx942");
  describe();

  pthread_t threads[threadCount];
  for (int index = 0; index < threadCount; ++index)
    pthread_create(&threads[index], NULL, compileDamagedCopies, NULL);
  for (int index = 0; index < threadCount; ++index)
    pthread_join(threads[index], NULL);
  printf("%u compiled, %u refused, %u faulted\n", compiled, refused, faulted);

  swell_options_set(options, "trusted", "1");
  describe();
  swell_options_destroy(options);
  return signal(SIGSEGV, SIG_DFL) != onFault || signal(SIGABRT, SIG_DFL) != onFault;
}
