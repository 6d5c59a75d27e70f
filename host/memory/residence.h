// Keeps a call's buffers in one place while it runs there.
#pragma once

#include "memory/buffer.h"

namespace berth {

class Residence {
public:
  // A null context is the host. Throws ERROR_DATA_LOST, naming the argument.
  Residence(const Call &given, Device &device, const std::shared_ptr<Context> &context);

  // The buffers that the call writes are now up to date here and nowhere else.
  void commit() const;
  // What the call has done to them here is not to be trusted. Nor is any other copy, if it is too late to start again.
  void abandon(const std::string &reason, bool is_too_late) const;

  Call call; // With the buffers' memory in their place.

private:
  struct Holds {
    explicit Holds(const Call &call) : call(call) { change(1); }
    Holds(const Holds &) = delete;
    Holds &operator=(const Holds &) = delete;
    ~Holds() { change(-1); }
    void change(int by) const {
      each_of(call.resident, [&](size_t i) { Buffer::of(call, i).hold(by); });
    }

    const Call &call;
  };

  const Call &given_;
  const Context *place_;
  uint32_t written_ = 0;
  const Holds holds_; // All are held first, so that making room for one does not evict another.
};

} // namespace berth
