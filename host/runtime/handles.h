// The objects that a runtime has handed to the program, which are freed with it unless the program frees them first.
#pragma once

#include "os/process.h"

#include <map>
#include <memory>
#include <vector>

namespace berth {

class Handles {
public:
  // All are closed before any is destroyed, since a queue's work may use any of the others.
  void clear() {
    for (const auto &[address, entry] : entries_)
      if (entry.close) entry.close();
    entries_.clear();
  }

  template <class Object> Object *add(std::shared_ptr<Object> object, std::function<void()> close = {}) {
    Object *const address = object.get();
    (os::lock_state(), entries_.emplace(address, Entry{std::move(object), std::move(close)}));
    return address;
  }

  template <class Object> void remove(Object &object) {
    const auto removed = (os::lock_state(), entries_.extract(&object));
    if (!removed.empty() && removed.mapped().close) removed.mapped().close();
  }

private:
  struct Entry {
    std::shared_ptr<void> object;
    std::function<void()> close;
  };
  std::map<const void *, Entry> entries_;
};

} // namespace berth
