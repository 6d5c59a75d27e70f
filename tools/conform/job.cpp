#include "job.h"

#include "matching/fit.h"

#include <format>

namespace berth::conform {
namespace {

constexpr uint64_t guard_bytes = BERTH_ARRAY_ALIGNMENT;
constexpr char guard_byte = 0x3B, unwritten_byte = 0x6D;

std::string spell_word(berth_type type, const char *bytes) {
  const Bytes word(bytes, 4);
  return type == BERTH_F32 ? std::format("{}", read<float>(word, 0)) : concat(read<uint32_t>(word, 0));
}

} // namespace

uint64_t Array::bytes_for(size_t count, uint64_t offset) { return offset + binding_bytes(4 * count) + guard_bytes; }

Array::Array(Rig &rig, const char *name, size_t count, uint64_t offset, const Memory *given)
    : name_(name), count_(count), offset_(offset), wanted_(bytes_for(count, offset), guard_byte), bound_(given) {
  std::fill_n(&wanted_[offset], 4 * count, 0);
  if (given != nullptr) {
    seen_ = given->host;
  } else if (rig.has(BERTH_DEVICE_IN_PLACE)) {
    in_place_.resize(wanted_.size());
    seen_ = in_place_.data();
  } else {
    device_ = rig.allocate(BERTH_MEMORY_DEVICE, wanted_.size());
    sent_ = rig.allocate(BERTH_MEMORY_PINNED, wanted_.size());
    received_ = rig.allocate(BERTH_MEMORY_PINNED, wanted_.size());
    bound_ = &device_;
    seen_ = received_.host;
  }
}

berth_launch_arg Array::as_argument(berth_role role, berth_type type) const {
  if (bound_ == nullptr) return {role, type, {.host = seen_ + offset_}, 0, 4 * count_};
  return {role, type, {.memory = bound_->handle.get()}, offset_, binding_bytes(4 * count_)};
}

void Array::upload(Queue &queue) {
  std::ranges::copy(wanted_, bound_ == &device_ ? sent_.host : seen_);
  if (bound_ == &device_) queue.copy(device_, 0, sent_, 0, wanted_.size());
}

void Array::download(Queue &queue) {
  if (bound_ != &device_) return;
  std::memset(seen_, unwritten_byte, wanted_.size());
  queue.copy(received_, 0, device_, 0, wanted_.size());
}

void Array::check(berth_type type) const {
  if (std::memcmp(seen_, wanted_.data(), wanted_.size()) == 0) return;
  const auto word = (std::mismatch(wanted_.begin(), wanted_.end(), seen_).first - wanted_.begin()) / 4;
  const auto index = word - static_cast<int64_t>(offset_ / 4);
  require(index >= 0 && index < static_cast<int64_t>(count_), name_, "[", index, "] has changed, outside its extent, ",
          count_);
  fail(name_, "[", index, "] is ", spell_word(type, seen_ + 4 * word), ", and should be ",
       spell_word(type, &wanted_[4 * word]));
}

Job::Job(Rig &rig, const Program &program) : rig(rig), program(program), image(*program.source.image) {
  if (!image.assertions.empty()) arrays_.emplace_back(rig, "the status word", 1);
}

void Job::launches(std::vector<berth_launch_arg> args, const Items &begin, const Items &end, const Take &take) {
  const size_t first_base = args.size(), bases = image.takes_base ? program.source.signature->axes.size() : 0;
  args.resize(first_base + bases);
  if (!image.assertions.empty()) args.push_back(arrays_[0].as_argument(BERTH_INOUT, BERTH_U32));
  split_launch(begin, end, image.tile, rig.device.info.max_groups, [&](berth_launch part) {
    for (size_t axis = 0; axis < bases; ++axis) args[first_base + axis] = scalar(BERTH_I64, part.begin[axis]);
    if (rig.has(BERTH_DEVICE_IN_PLACE)) std::ranges::fill(part.groups, 0);
    part.program = program.handle.get();
    part.arg_count = static_cast<uint32_t>(args.size());
    part.args = reinterpret_cast<berth_launch_arg *>(rig.subject.lend_bytes(args.data(), args.size() * sizeof args[0]));
    take(rig.subject.lend(part));
  });
}

void Job::upload(Queue &queue) {
  for (Array &array : arrays_) array.upload(queue);
}

void Job::check(Queue &queue, const std::string &subject) {
  about(subject, [&] {
    for (Array &array : arrays_) array.download(queue);
    queue.finish();
    for (const Array &array : arrays_) array.check(element_);
  });
}

Saxpy::Saxpy(Rig &rig, const Program &program, int64_t n, uint64_t offset, const Memory *x, const Memory *y)
    : Job(rig, program), n(n), x_(arrays_.emplace_back(rig, "x", n, offset, x)),
      y_(arrays_.emplace_back(rig, "y", n, offset, y)) {
  for (int64_t i = 0; i < n; ++i) {
    x_.wanted<float>(i) = static_cast<float>(1 + i % 251);
    y_.wanted<float>(i) = static_cast<float>(i % 13);
  }
}

void Saxpy::launches(float a, int64_t begin, int64_t end, const Take &take) {
  Job::launches({scalar(BERTH_I64, n), scalar(BERTH_F32, a), x_.as_argument(BERTH_IN, BERTH_F32),
                 y_.as_argument(BERTH_INOUT, BERTH_F32)},
                {begin, 0, 0}, {end, 1, 1}, take);
}

void Saxpy::expect(float a, int64_t begin, int64_t end) {
  for (int64_t i = begin; i < end; ++i) y_.wanted<float>(i) += a * x_.wanted<float>(i);
}

void Saxpy::run(Queue &queue, float a, int64_t begin, int64_t end) {
  if (end == 0) end = n;
  launches(a, begin, end, [&](const berth_launch *launch) { queue.launch(launch); });
  expect(a, begin, end);
}

void try_saxpy(Rig &rig, const Program &program, const std::string &subject, int64_t n) {
  Saxpy saxpy(rig, program, n);
  Queue queue(rig);
  saxpy.upload(queue);
  saxpy.run(queue, 3);
  saxpy.check(queue, subject);
}

} // namespace berth::conform
