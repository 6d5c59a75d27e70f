#include "loading/bound_thread.h"

#include "os/process.h"

namespace berth {

BoundThread::BoundThread() : thread_(os::start_thread([this] { serve(); })) {}

BoundThread::~BoundThread() {
  run([this] { stopping_ = true; });
  thread_.join();
}

void BoundThread::run(const std::function<void()> &work) {
  const std::lock_guard turn(turn_);
  std::unique_lock lock(mutex_);
  work_ = &work;
  changed_.notify_all();
  changed_.wait(lock, [this] { return work_ == nullptr; });
}

void BoundThread::serve() {
  std::unique_lock lock(mutex_);
  while (!stopping_) {
    changed_.wait(lock, [this] { return work_ != nullptr; });
    (*work_)();
    work_ = nullptr;
    changed_.notify_all();
  }
}

} // namespace berth
