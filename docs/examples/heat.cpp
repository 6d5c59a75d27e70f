// A 3-D heat stencil in f64. A sine wave that is 0 on the faces decays at a known rate, which checks the result.
#include "heat.h"

#include <cmath>
#include <cstdio>
#include <numbers>
#include <vector>

int main() {
  constexpr int side = 65, steps = 40;
  constexpr double rate = 0.125, angle = std::numbers::pi / (side - 1);
  std::vector<double> now;
  for (int z = 0; z < side; ++z)
    for (int y = 0; y < side; ++y)
      for (int x = 0; x < side; ++x) now.push_back(std::sin(angle * x) * std::sin(angle * y) * std::sin(angle * z));
  std::vector<double> next(now.size());

  berth_runtime *runtime = nullptr;
  berth_outcome outcome = BERTH_OUTCOME_INIT;
  bool failed =
      berth_open(nullptr, &runtime) != BERTH_OK || berth_register_plugin(runtime, &berth_pack_heat) != BERTH_OK;
  for (int step = 0; step < steps && !failed; ++step, now.swap(next))
    failed = heat_step(runtime, side, side, side, rate, now, next, &outcome) != BERTH_OK;

  const double centre = now[now.size() / 2], exact = std::pow(1 - 6 * rate * (1 - std::cos(angle)), steps);
  if (failed) std::fprintf(stderr, "%s\n", berth_last_error());
  else std::printf("the centre cooled to %.12f on %s; in theory, %.12f\n", centre, outcome.device, exact);
  berth_close(runtime);
  return !failed && std::abs(centre - exact) < 1e-12 ? 0 : 1;
}
