// A file that is a whole JSON array after every addition, so that a crash loses nothing. Processes that have it open at
// the same time, such as the ranks of a job, all add to it.
#pragma once

#include "os/file.h"
#include "os/process.h"

namespace berth {

class TraceFile {
public:
  // This process's one for that path, which stays open for good. It starts empty unless another process has it open, or
  // `keeps_earlier`.
  // Throws ERROR_ARGUMENT with the cause, also rather than empty a file that is not a trace.
  static TraceFile &at(const std::filesystem::path &path, bool keeps_earlier);

  // Throws ERROR_ARGUMENT the first time that it fails, and from then on does nothing.
  void append(std::string_view element);

private:
  TraceFile(const std::filesystem::path &path, bool keeps_earlier);

  os::Descriptor file_;
  os::Gate appending_;
  bool has_failed_ = false;
};

} // namespace berth
