// A 3-D heat stencil in f64, on buffers and with errors by exception. A sine wave that is 0 on the faces decays at a
// known rate, which checks the result.
#include "heat.h"

#include <cmath>
#include <numbers>
#include <print>
#include <vector>

int main() try {
  constexpr int side = 65, steps = 40;
  const double rate = 0.125, angle = std::numbers::pi / (side - 1);
  std::vector<double> box;
  for (int z = 0; z < side; ++z)
    for (int y = 0; y < side; ++y)
      for (int x = 0; x < side; ++x) box.push_back(std::sin(angle * x) * std::sin(angle * y) * std::sin(angle * z));

  const berth::Runtime runtime = berth::Runtime::open().value();
  const auto step = heat_step_find(runtime).value();
  auto now = berth::Buffer<double>::copy_of(runtime, box).value();
  auto next = berth::Buffer<double>::create(runtime, box.size()).value();

  berth::Sequence two_steps = berth::Sequence::create(runtime).value();
  two_steps.record(step, side, side, side, rate, now, next).value();
  two_steps.record(step, side, side, side, rate, next, now).value();

  berth::Queue queue = berth::Queue::create(runtime).value();
  for (int done = 0; done < steps; done += 2) queue.replay(two_steps).value();
  queue.read(now, box).value();
  queue.finish().value();

  const double centre = box[box.size() / 2], exact = std::pow(1 - 6 * rate * (1 - std::cos(angle)), steps);
  std::println("the centre cooled to {:.12f}; in theory, {:.12f}", centre, exact);
  return std::abs(centre - exact) < 1e-12 ? 0 : 1;
} catch (const berth::Failure &failure) {
  std::println(stderr, "{}", failure.what());
  return 1;
}
