#include "subject.h"

#include "channel.h"
#include "formats/bytes.h"

#include <sys/mman.h>
#include <unistd.h>

#include <array>

namespace berth::conform {
namespace {

constexpr uint32_t spare_bytes = 64;
constexpr int unknown_byte = 0x5A;

// The codes that a plugin may give. Those after them are the host's.
constexpr std::array status_names{"OK",
                                  "ERROR_ARGUMENT",
                                  "ERROR_NOT_FOUND",
                                  "ERROR_ABSENT",
                                  "ERROR_INCOMPATIBLE",
                                  "ERROR_OUT_OF_MEMORY",
                                  "ERROR_ASSERTION",
                                  "ERROR_KERNEL_FAULT",
                                  "ERROR_DEVICE_LOST",
                                  "ERROR_TIMEOUT",
                                  "ERROR_DRIVER"};

bool is_known(berth_status status) { return status >= 0 && status < std::ssize(status_names); }
std::string spell(berth_status status) { return is_known(status) ? status_names.at(status) : concat("code ", status); }

size_t page_size() { return static_cast<size_t>(sysconf(_SC_PAGESIZE)); }

template <class... Parts> void notice(const char *rule, const Parts &...parts) {
  channel::send(channel::failed, rule, concat(parts...));
}

void watch_log(void *is_destroyed, uint32_t level, const char *message) {
  if (message == nullptr) return notice(watched::log, "it logged a null message");
  if (static_cast<std::atomic<bool> *>(is_destroyed)->load())
    notice(watched::log, "it logged \"", message, "\" after destroy_instance had returned");
  if (level < BERTH_LOG_ERROR || level > BERTH_LOG_DEBUG)
    notice(watched::log, "it logged \"", message, "\" at level ", level, ", which is no BERTH_LOG_ level");
  if (std::strchr(message, '\n') != nullptr) notice(watched::log, "it logged \"", message, "\" with a newline");
}

std::atomic<bool> &lasting_flag() {
  static auto &flags = *new std::deque<std::atomic<bool>>;
  return flags.emplace_back(false);
}

Outcome judge(const char *name, berth_status status, const berth_error &error) {
  const std::string message(error.message, strnlen(error.message, sizeof error.message));
  if (status == BERTH_OK) {
    if (!message.empty()) notice(watched::report, name, " succeeded, yet wrote \"", message, "\" to its berth_error");
    return {};
  }
  const std::string failure = concat(name, " failed with ", spell(status));
  if (!is_known(status)) notice(watched::report, failure, ", which is not one of a plugin's codes");
  if (message.empty()) notice(watched::report, failure, ", and gave no message");
  if (message.size() == sizeof error.message || strnlen(error.remedy, sizeof error.remedy) == sizeof error.remedy)
    notice(watched::report, failure, ", and its message or remedy has no NUL at its end");
  return {status, concat(failure, message.empty() ? "" : ": ", message.substr(0, 400)), error.ran != 0};
}

} // namespace

Loan::Loan(const void *bytes, size_t size, size_t spare) : size_(round_up(size + spare + 1, page_size())) {
  const size_t all = size_ + page_size();
  void *const start = mmap(nullptr, all, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED || mprotect(start, size_, PROT_READ | PROT_WRITE) != 0) throw std::bad_alloc();
  pages_ = {static_cast<char *>(start), [all](char *owned) { munmap(owned, all); }};
  data = pages_.get() + size_ - round_up(size + spare, 8);
  std::copy_n(static_cast<const char *>(bytes), size, data);
}

void Loan::revoke() const { mprotect(pages_.get(), size_, PROT_NONE); }

Subject::Subject(const berth_backend &table, Manner manner)
    : table(table), manner_(manner), is_destroyed_(lasting_flag()) {
  if ((table.flags & BERTH_BACKEND_ONE_THREAD) != 0) thread_ = std::make_unique<BoundThread>();
  berth_instance *instance = nullptr;
  const berth_instance_options options{sizeof options, watch_log, &is_destroyed_};
  const Outcome outcome = attempt("create_instance", table.create_instance, lend(options), &instance);
  if (outcome.status == BERTH_ERROR_ABSENT) throw Skip{outcome.message};
  require(outcome.status == BERTH_OK, outcome.message);
  instance_ = own(instance, "destroy_instance", table.destroy_instance);
}

Subject::~Subject() {
  instance_ = {};
  is_destroyed_ = true;
}

void Subject::enter(const char *name, const std::function<void()> &work) {
  bool has_thrown = false;
  const auto guarded = [&] {
    channel::set_function(name);
    guard(work, [&](berth_status, const char *message, const char *, bool) {
      has_thrown = true;
      notice(watched::exceptions, name, " let an exception out: ", message);
    });
    channel::set_function("");
  };
  if (thread_ != nullptr) thread_->run(guarded);
  else guarded();
  if (manner_ == Manner::revoked)
    for (const Loan &loan : loans_) loan.revoke();
  if (has_thrown) throw Skip{concat(name, " let an exception out")};
}

void Subject::enter_to_destroy(const char *name, const std::function<void()> &work) try {
  enter(name, work);
} catch (const Skip &) { // It has been noticed, and a destructor must not throw.
}

Loan Subject::lay_out(const void *value, uint32_t size) const {
  Loan loan(value, size, manner_ == Manner::tight ? 0 : spare_bytes);
  if (manner_ == Manner::longer) {
    std::memset(loan.data + size, unknown_byte, spare_bytes);
    *reinterpret_cast<uint32_t *>(loan.data) = size + spare_bytes;
  }
  return loan;
}

char *Subject::lend_bytes(const void *bytes, size_t size) {
  const std::lock_guard lock(lending_);
  return loans_.emplace_back(bytes, size, spare_bytes).data;
}

Outcome Subject::attempt_with(const char *name, const std::function<berth_status(berth_error *)> &function) {
  berth_error blank;
  std::memset(&blank, unknown_byte, sizeof blank);
  blank.struct_size = sizeof blank;
  blank.message[0] = blank.remedy[0] = '\0';
  const Loan loan = lay_out(&blank, sizeof blank);
  auto *const error = reinterpret_cast<berth_error *>(loan.data);
  berth_status status = BERTH_OK;
  enter(name, [&] { status = function(error); });
  return judge(name, status, *error);
}

const berth_device_info *Subject::device_at(uint32_t index) {
  const berth_device_info *info = nullptr;
  enter("device_at", [&] { info = table.device_at(instance(), index); });
  return info;
}

const void *Subject::find_extension(const char *name) {
  const void *found = nullptr;
  if (table.find_extension != nullptr) enter("find_extension", [&] { found = table.find_extension(instance(), name); });
  return found;
}

void require_failure(const Outcome &outcome, berth_status wanted, const std::string &subject) {
  require(outcome.status == wanted, subject, " must give ", spell(wanted), ", but ",
          outcome.status == BERTH_OK ? "it succeeded" : outcome.message);
}

} // namespace berth::conform
