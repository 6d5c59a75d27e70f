#include "helper/witness.h"

#include "loading/survey.h"
#include "os/child.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <link.h>
#include <sys/auxv.h>
#include <sys/uio.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <span>

namespace berth::helper {
namespace {

// dladdr takes the loader's lock, which a hung or crashed thread may hold. These calls are made all the same: the
// process is lost anyway, and the host kills it if they never return.
std::array<ElfW(Addr), 512> driver_bases;
std::atomic<size_t> driver_count{0};

bool is_bystander(const Dl_info &library) {
  Dl_info program{};
  dladdr(reinterpret_cast<void *>(getauxval(AT_PHDR)), &program);
  const std::string_view name = basename(library.dli_fname);
  const auto is_named = [&](const char *start) { return name.starts_with(start); };
  return library.dli_fbase == program.dli_fbase ||
         std::ranges::any_of(
             std::array{"libc.so", "libstdc++", "libgcc_s", "ld-linux", "linux-vdso", "libasan", "libtsan"}, is_named);
}

void report(bool is_fault) {
  std::array<void *, 64> frames{};
  for (void *frame : std::span(frames.data(), static_cast<size_t>(backtrace(frames.data(), frames.size())))) {
    Dl_info library{};
    const bool is_library = dladdr(frame, &library) != 0;
    if (is_library && is_bystander(library)) continue;
    const std::span known(driver_bases.data(), driver_count);
    const bool is_kernels =
        is_fault && !known.empty() && std::ranges::count(known, reinterpret_cast<ElfW(Addr)>(library.dli_fbase)) == 0;
    char head[] = {'\n', Survey::fault_mark, is_kernels ? '1' : '0'};
    char *const path = const_cast<char *>(is_library ? library.dli_fname : "");
    const iovec parts[] = {{head, sizeof head}, {path, std::strlen(path)}, {head, 1}};
    [[maybe_unused]] const ssize_t written = writev(os::reply_descriptor, parts, 3);
    return;
  }
}

void on_signal(int signal) {
  alarm(1);
  std::signal(SIGALRM, SIG_DFL);
  report(signal != SIGABRT && signal != SIGALRM);
  std::raise(signal); // Its handler is the default again.
}

void take_signals() {
  struct sigaction action{};
  action.sa_handler = on_signal;
  action.sa_flags = static_cast<int>(SA_RESETHAND | SA_NODEFER);
  for (const int signal : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGALRM}) sigaction(signal, &action, nullptr);
}

} // namespace

void install_witness() {
  void *frame = nullptr;
  backtrace(&frame, 1); // The first call loads the unwinder, which a signal handler could not.
  take_signals();
  std::atexit([] { report(false); });
}

void expect_kernels() {
  size_t count = 0;
  const auto note = [](dl_phdr_info *library, size_t, void *noted) {
    if (size_t &next = *static_cast<size_t *>(noted); next < driver_bases.size())
      driver_bases[next++] = library->dlpi_addr;
    return 0;
  };
  if (driver_count != 0) return;
  dl_iterate_phdr(note, &count);
  driver_count = count;
  // PoCL's compiler has taken these over by now. Its handler for SIGFPE stays, since it lets a kernel divide by zero.
  struct sigaction division{};
  sigaction(SIGFPE, nullptr, &division);
  take_signals();
  sigaction(SIGFPE, &division, nullptr);
}

} // namespace berth::helper
