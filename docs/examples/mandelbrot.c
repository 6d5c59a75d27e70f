/* Draws the Mandelbrot set: mandelbrot OUTPUT.png */
#include "mandelbrot.h"

#include <stb_image_write.h>

#include <stdio.h>

enum { width = 1200, height = 900 };
static uint8_t rgb[3 * width * height];

int main(int argc, char **argv) {
  const char *const path = argc > 1 ? argv[1] : "mandelbrot.png";
  berth_runtime *runtime = nullptr;
  mandelbrot_draw_kernel draw;
  berth_outcome outcome = BERTH_OUTCOME_INIT;
  int status = 1;
  if (berth_open(nullptr, &runtime) || mandelbrot_draw_find(runtime, &draw) ||
      mandelbrot_draw(draw, width, height, -2.2F, -1.2F, 3.2F / width, 200, rgb, sizeof rgb, berth_now(&outcome)))
    fprintf(stderr, "%s\n", berth_last_error());
  else if (!stbi_write_png(path, width, height, 3, rgb, 0)) perror(path);
  else status = printf("drew %s on %s\n", path, outcome.device) < 0;
  berth_close(runtime);
  return status;
}
