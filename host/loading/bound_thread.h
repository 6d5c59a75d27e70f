// The thread that makes all the calls of a backend whose API is bound to one.
#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

namespace berth {

class BoundThread {
public:
  BoundThread();
  BoundThread(const BoundThread &) = delete;
  BoundThread &operator=(const BoundThread &) = delete;
  ~BoundThread();

  // Returns when `work`, which does not throw, has run there.
  void run(const std::function<void()> &work);

private:
  void serve();

  std::mutex turn_, mutex_;
  std::condition_variable changed_;
  const std::function<void()> *work_ = nullptr;
  bool stopping_ = false;
  std::thread thread_;
};

} // namespace berth
