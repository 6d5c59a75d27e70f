// An open device, with what the rules need to make it work. On an in-place device, arrays are the host's memory and
// queues do nothing, so that one rule serves both kinds.
#pragma once

#include "loading/plugin.h"
#include "matching/description.h"
#include "subject.h"

namespace berth::conform {

struct Memory {
  sdk::Owner<berth_memory *> handle;
  char *host = nullptr;
};

// An image, and the plugin that has it.
struct Source {
  const Signature *signature;
  const Image *image;
  const Plugin *origin;
};

struct Program {
  Source source;
  sdk::Owner<berth_program *> handle;
};

class Rig {
public:
  // `plugins` are where images come from.
  Rig(Subject &subject, uint32_t index, const std::deque<Plugin> &plugins);

  bool has(uint32_t flag) const { return (device.info.flags & flag) != 0; }
  // Throws a Skip on an in-place device.
  Rig &with_queues();

  Memory allocate(uint32_t kind, uint64_t size);

  // The images of a kernel that the host would offer the device, best first. Throws a Skip if there is none.
  std::vector<Source> sources(const std::string &kernel) const;
  // The first of those that loads.
  Program load(const std::string &kernel);
  // `change` may alter the image first. The program is left empty if it fails.
  Outcome try_to_load(Program &program, const std::function<void(berth_image &)> &change = [](berth_image &) {});

  Subject &subject;
  const berth_backend &table;
  const Description device;
  sdk::Owner<berth_context *> context;

private:
  const std::deque<Plugin> &plugins_;
};

using Event = sdk::Owner<berth_event *>;

class Queue {
public:
  explicit Queue(Rig &rig);

  void copy(const Memory &to, uint64_t to_offset, const Memory &from, uint64_t from_offset, uint64_t size);
  void launch(const berth_launch *launch);
  Event record();
  Outcome wait(const Event &event, uint64_t timeout_ns = BERTH_WAIT_FOREVER);
  void finish();

  Rig &rig;
  sdk::Owner<berth_queue *> handle;
};

} // namespace berth::conform
