// An open device: the programs loaded on it, and the lanes that calls take turns to use.
#pragma once

#include "execution/cache.h"
#include "execution/lane.h"

#include <map>

namespace berth {

class Context {
public:
  Context(std::shared_ptr<Driver> driver, uint32_t index, CodeCache cache, Pool &pool);

  // Loads the image the first time. `origin` has its function, if it is machine code.
  berth_program *program(const Signature &signature, const Image &image, const Plugin *origin);

  // A lane that is not given back, because its call failed, is destroyed.
  std::unique_ptr<Lane> take_lane();
  void give_back(std::unique_ptr<Lane> lane);
  // Frees the memory of the lanes that no call is using. False if there were none.
  bool trim();

  Driver &driver() const { return *driver_; }

private:
  sdk::Owner<berth_program *> load(const Signature &signature, const Image &image, const Plugin *origin);
  void keep_code(const Image &image, berth_program *program);
  void check_transfers();

  std::shared_ptr<Driver> driver_;
  CodeCache cache_;
  Pool &pool_;
  sdk::Owner<berth_context *> handle_;
  os::Gate loading_;
  std::map<const Image *, sdk::Owner<berth_program *>> programs_;
  std::vector<std::unique_ptr<Lane>> idle_;
};

} // namespace berth
