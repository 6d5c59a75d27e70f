#include "memory/residence.h"

namespace berth {

Residence::Residence(const Call &given, Device &device, const std::shared_ptr<Context> &context)
    : call(given), given_(given), place_(context.get()), holds_(given) {
  each_of(given.resident, [&](size_t i) {
    Buffer &buffer = Buffer::of(given, i);
    berth_launch_arg &array = call.args[i];
    const bool keeps = !buffer.is_overwritten(array);
    if (array.role != BERTH_IN) written_ |= 1U << i;
    try {
      if (context != nullptr) array.value.memory = buffer.on(device, context, keeps);
      else array.value.host = buffer.on_host(keeps) + std::exchange(array.offset, 0);
    } catch (const Error &error) {
      if (error.code != BERTH_ERROR_DATA_LOST) throw;
      throw Error(error.code, concat(given.signature->parameters[i].name, ": ", error.what()), error.remedy);
    }
  });
  if (context == nullptr) call.resident = 0;
}

void Residence::commit() const {
  each_of(written_, [&](size_t i) { Buffer::of(given_, i).note_written(place_); });
}

void Residence::abandon(const std::string &reason, bool is_too_late) const {
  each_of(written_, [&](size_t i) {
    if (is_too_late) Buffer::of(given_, i).lose(reason);
    else Buffer::of(given_, i).spoil(place_, reason);
  });
}

} // namespace berth
