// Calls whose right results are known, for rules that launch them in one way or another.
#pragma once

#include "rig.h"
#include "signature/call.h"

namespace berth::conform {

// An array of 32-bit words that a launch can take, with guard zones, and the values that it ought to hold.
class Array {
public:
  // It is bound at `offset`. With `given`, it is there, and is never copied. `given` must have bytes_for(count,
  // offset).
  Array(Rig &rig, const char *name, size_t count, uint64_t offset = 0, const Memory *given = nullptr);
  static uint64_t bytes_for(size_t count, uint64_t offset);

  template <class T> T &wanted(size_t index) { return *reinterpret_cast<T *>(&wanted_[offset_ + 4 * index]); }
  berth_launch_arg as_argument(berth_role role, berth_type type) const;

  // The first puts the wanted values on the device. The last compares, once the download has been waited for.
  void upload(Queue &queue);
  void download(Queue &queue);
  void check(berth_type type) const;

private:
  const char *name_;
  size_t count_;
  uint64_t offset_;
  std::vector<char> wanted_, in_place_;
  Memory device_, sent_, received_;
  const Memory *bound_ = nullptr; // Null in place.
  char *seen_ = nullptr;
};

// A call of a loaded image, which can be launched in parts. Declare it before its queue, which must end first.
class Job {
public:
  using Take = std::function<void(const berth_launch *)>;

  Job(Rig &rig, const Program &program);

  bool can_split() const { return image.takes_base || image.function; }
  // Hands `take` each launch that the range needs. `args` are the signature's.
  void launches(std::vector<berth_launch_arg> args, const Items &begin, const Items &end, const Take &take);
  void upload(Queue &queue);
  // Downloads, waits and compares. `subject` says what was done.
  void check(Queue &queue, const std::string &subject);

  Rig &rig;
  const Program &program;
  const Image &image;

protected:
  std::deque<Array> arrays_;
  berth_type element_ = BERTH_F32;
};

template <class T> berth_launch_arg scalar(berth_type type, T value) {
  berth_launch_arg arg{BERTH_SCALAR, type, {}, 0, sizeof value};
  std::memcpy(arg.value.bytes, &value, sizeof value);
  return arg;
}

// y += a * x, on whole numbers so small that every device gives the same bits.
class Saxpy : public Job {
public:
  Saxpy(Rig &rig, const Program &program, int64_t n, uint64_t offset = 0, const Memory *x = nullptr,
        const Memory *y = nullptr);

  void launches(float a, int64_t begin, int64_t end, const Take &take);
  // Notes what such launches will do.
  void expect(float a, int64_t begin, int64_t end);
  // Both of those, onto a queue. An `end` of 0 stands for n.
  void run(Queue &queue, float a, int64_t begin = 0, int64_t end = 0);

  const int64_t n;

private:
  Array &x_, &y_;
};

// Runs saxpy once, from the upload to the comparison.
void try_saxpy(Rig &rig, const Program &program, const std::string &subject, int64_t n = 5003);

} // namespace berth::conform
