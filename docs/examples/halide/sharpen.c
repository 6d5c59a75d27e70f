/* sharpen [--why]: runs a Halide pipeline on a GPU if one is usable, and otherwise on the CPU, and checks the result.
 */
#include "sharpen_cpu.h"
#include "sharpen_cuda.h"
#include "sharpen_opencl.h"

#include <berth/halide.h>
#include <stdio.h>
#include <string.h>

enum { width = 1001, height = 603 };
static float picture[height][width], result[height][width];

static berth_halide_pipeline sharpen = BERTH_HALIDE_PIPELINE(
    BERTH_HALIDE_VARIANT(sharpen_cuda), BERTH_HALIDE_VARIANT(sharpen_opencl), BERTH_HALIDE_VARIANT(sharpen_cpu));

static halide_buffer_t buffer_over(float (*pixels)[width]) {
  static halide_dimension_t shape[] = {{0, width, 1, 0}, {0, height, width, 0}};
  return (halide_buffer_t){
      .host = (uint8_t *)pixels, .type = {halide_type_float, 32, 1}, .dimensions = 2, .dim = shape};
}

static float at(int x, int y) {
  return picture[y < 0 ? 0 : y < height ? y : height - 1][x < 0 ? 0 : x < width ? x : width - 1];
}

/* The pixels are small whole numbers, so every device gets exactly this. */
static int is_right(float amount) {
  for (int y = 0; y < height; ++y)
    for (int x = 0; x < width; ++x)
      if (result[y][x] !=
          at(x, y) + amount * (4 * at(x, y) - at(x - 1, y) - at(x + 1, y) - at(x, y - 1) - at(x, y + 1)))
        return 0;
  return 1;
}

int main(int argc, char **argv) {
  for (int y = 0; y < height; ++y)
    for (int x = 0; x < width; ++x) picture[y][x] = (float)((x * x + 7 * y) % 256);

  halide_buffer_t in = buffer_over(picture), out = buffer_over(result);
  float amount = 0.5F;
  void *args[] = {&in, &amount, &out};
  berth_halide_outcome outcome = BERTH_HALIDE_OUTCOME_INIT;
  if (berth_halide_run(&sharpen, args, 3, &outcome) != BERTH_OK) {
    fprintf(stderr, "%s\n", berth_halide_last_error());
    return 1;
  }
  const int right = is_right(amount);
  printf("%s ran on %s, and its result is %s\n", outcome.variant, outcome.device, right ? "right" : "wrong");
  if (argc > 1 && strcmp(argv[1], "--why") == 0) puts(outcome.reasons);
  return right ? 0 : 1;
}
