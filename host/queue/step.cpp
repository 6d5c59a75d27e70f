#include "queue/step.h"

#include "runtime/dispatch.h"

namespace berth {
namespace {

std::atomic<uint64_t> stamps{0};

Call checked(const Kernel &kernel, std::span<const berth_arg> args) {
  const Call call(kernel.signature, args);
  if (!call.empty()) check_arrays(kernel, call, args);
  return call;
}

} // namespace

void Accesses::add(Buffer &buffer, bool writes) {
  const auto [found, is_new] = indexes_.try_emplace(&buffer, list.size());
  if (is_new) list.push_back({buffer.shared_from_this(), writes});
  else list[found->second].writes |= writes;
}

void Accesses::add(const Call &call) {
  each_of(call.resident, [&](size_t i) { add(Buffer::of(call, i), call.args[i].role != BERTH_IN); });
}

Step::Step(Kernel &kernel, std::span<const berth_arg> args)
    : kernel(kernel), args(args.begin(), args.end()), stamp(++stamps) {}

void Sequence::add(Kernel &kernel, std::span<const berth_arg> args) {
  if (&kernel.runtime != &runtime)
    throw Error(BERTH_ERROR_ARGUMENT, concat(kernel.signature.name, " belongs to another runtime than the sequence"));
  const Call call = checked(kernel, args);
  auto step = std::make_shared<const Step>(kernel, args);
  const std::lock_guard changing(changing_);
  draft_.accesses.add(call);
  for (size_t i = 0; i < call.arg_count(); ++i)
    draft_.has_host_arrays = draft_.has_host_arrays || call.is_host_array(i);
  draft_.steps.push_back(std::move(step));
  ++draft_.layout;
  script_ = nullptr;
}

void Sequence::set_scalar(size_t step, size_t position, const berth_arg &value) {
  const std::lock_guard changing(changing_);
  if (step >= draft_.steps.size())
    throw Error(BERTH_ERROR_ARGUMENT,
                concat("there is no call ", step, " in a sequence of ", draft_.steps.size(), ", counting from 0"));
  Kernel &kernel = draft_.steps[step]->kernel;
  const std::vector<Parameter> &parameters = kernel.signature.parameters;
  if (position >= parameters.size() || parameters[position].is_array())
    throw Error(BERTH_ERROR_ARGUMENT,
                concat("position ", position, ", counting from 0, is not a scalar of ", kernel.signature.text));
  std::vector<berth_arg> args = draft_.steps[step]->args;
  args[position] = value;
  checked(kernel, args);
  draft_.steps[step] = std::make_shared<const Step>(kernel, args);
  if (parameters[position].is_size) ++draft_.layout;
  script_ = nullptr;
}

std::shared_ptr<const Script> Sequence::script() {
  const std::lock_guard changing(changing_);
  if (script_ == nullptr) script_ = std::make_shared<const Script>(draft_);
  return script_;
}

} // namespace berth
