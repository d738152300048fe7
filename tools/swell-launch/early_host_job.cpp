#include "early_host_job.h"

#include "support/error.h"
#include "support/files.h"

#include <llvm/ADT/ScopeExit.h>
#include <llvm/Support/raw_ostream.h>

#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <utility>

namespace swell::launch {
namespace {

/// Closes the pipe. clang does not read it if the file has an error or no kernel.
void send(int pipe, std::string_view bytes) {
  const auto handler = std::signal(SIGPIPE, SIG_IGN);
  llvm::raw_fd_ostream stream(pipe, /*shouldClose=*/true);
  stream << bytes;
  stream.close();
  const std::error_code error = stream.error();
  stream.clear_error();
  std::signal(SIGPIPE, handler);
  if (error && error != std::errc::broken_pipe)
    fail("cannot pass on the device code: ", error.message());
}

} // namespace

EarlyHostJob::EarlyHostJob(const Job& job) : job(job) {
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0)
    fail("cannot make a pipe: ", std::strerror(errno));
  const llvm::scope_exit closeReadEnd([&] { close(ends[0]); });
  pipe = ends[1];
  // Either end opens the pipe, but the first may be the very descriptor that the job's input replaces.
  // If the launcher dies, the job gets no code, and its object must not look like the result.
  process = job.with(deviceCodeFlag, "/dev/stdin")
                .with("-o", folder / "object")
                .start({concat("/dev/fd/", pipe), folder / "output", folder / "errors"});
}

EarlyHostJob::~EarlyHostJob() {
  if (process) {
    kill(process->Pid, SIGKILL);
    llvm::sys::Wait(*process, std::nullopt);
  }
  if (pipe >= 0)
    close(pipe);
}

int EarlyHostJob::finish() {
  const std::string code = readFile(job.valueOf(deviceCodeFlag).str());
  send(std::exchange(pipe, -1), code);
  const llvm::sys::ProcessInfo ended = llvm::sys::Wait(*std::exchange(process, std::nullopt), std::nullopt);
  llvm::outs() << readFile(folder / "output");
  llvm::outs().flush();
  llvm::errs() << readFile(folder / "errors");
  const int status = job.statusOf(ended);
  if (status == 0)
    writeFile(job.valueOf("-o").str(), readFile(folder / "object"));
  return status;
}

} // namespace swell::launch
