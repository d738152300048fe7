#include "support/files.h"

#include "support/error.h"

#include <llvm/Support/FileSystem.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/Process.h>
#include <llvm/Support/raw_ostream.h>

namespace swell {

namespace {

namespace fs = llvm::sys::fs;

std::error_code writeAll(llvm::raw_fd_ostream& stream, std::string_view bytes) {
  stream << bytes;
  stream.flush();
  std::error_code error = stream.error();
  stream.clear_error(); // or the stream would abort as it closes
  return error;
}

std::error_code writeInPlace(const std::string& path, std::string_view bytes) {
  std::error_code error;
  llvm::raw_fd_ostream stream(path, error);
  return error ? error : writeAll(stream, bytes);
}

std::error_code writeAndRename(const std::string& path, std::string_view bytes, const fs::file_status& old) {
  llvm::SmallString<128> partial = llvm::sys::path::parent_path(path);
  llvm::sys::path::append(
      partial, concat(".swell-", llvm::sys::Process::getProcessId(), '-', llvm::sys::Process::GetRandomNumber()));
  int descriptor;
  if (std::error_code error = fs::openFileForWrite(partial, descriptor, fs::CD_CreateNew))
    return error;
  if (fs::exists(old))
    fs::setPermissions(descriptor, old.permissions() & fs::all_all);
  llvm::raw_fd_ostream stream(descriptor, /*shouldClose=*/true);
  std::error_code error = writeAll(stream, bytes);
  if (!error)
    error = fs::rename(partial, path);
  if (error)
    fs::remove(partial);
  return error;
}

} // namespace

std::string readFile(const std::string& path) {
  auto buffer = llvm::MemoryBuffer::getFileOrSTDIN(path);
  if (!buffer)
    fail(path, ": ", buffer.getError().message());
  return (*buffer)->getBuffer().str();
}

void writeFile(const std::string& path, std::string_view bytes) {
  // A device, a pipe or a link must not be replaced by a file.
  fs::file_status status;
  bool isSpecial = path == "-" || (!fs::status(path, status, /*Follow=*/false) && !fs::is_regular_file(status));
  if (std::error_code error = isSpecial ? writeInPlace(path, bytes) : writeAndRename(path, bytes, status))
    fail(path == "-" ? "standard output" : path, ": cannot be written: ", error.message());
}

} // namespace swell
