/* Blurs a PNG or JPEG photograph, and says where that ran: blur INPUT OUTPUT [PASSES] */
#include <berth/berth.h>

#include <stb_image.h>
#include <stb_image_write.h>

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

struct picture {
  unsigned char *pixels;
  int width, height, channels;
};

static int ends_with(const char *text, const char *end) {
  return strlen(text) >= strlen(end) && strcasecmp(text + strlen(text) - strlen(end), end) == 0;
}

/* conv3x3 works on one plane of floats, so each channel is taken out, blurred and put back. Colours are weighted by
 * their alpha, which comes last, or those of transparent pixels would bleed into the rest. */
static berth_status blur(berth_kernel *conv3x3, struct picture *picture, long passes, float *planes,
                         berth_outcome *outcome) {
  static const float taps[9] = {0.0625F, 0.125F, 0.0625F, 0.125F, 0.25F, 0.125F, 0.0625F, 0.125F, 0.0625F};
  const int64_t count = (int64_t)picture->width * picture->height, step = picture->channels;
  const int has_alpha = step % 2 == 0;
  float *const blurred_alpha = planes + 2 * count;
  for (int64_t turn = has_alpha ? -1 : 0; turn < step - has_alpha; ++turn) {
    const unsigned char *const alpha = picture->pixels + step - 1;
    float *src = planes, *dst = planes + count;
    for (int64_t i = 0; i < count; ++i)
      src[i] = (float)((turn < 0 ? 1 : picture->pixels[i * step + turn]) * (has_alpha ? alpha[i * step] : 1));
    for (long pass = 0; pass < passes; ++pass) {
      const berth_arg args[] = {berth_i32(picture->width), berth_i32(picture->height),
                                berth_array(src, count, BERTH_F32), berth_array(taps, 9, BERTH_F32),
                                berth_array(dst, count, BERTH_F32)};
      const berth_status status = berth_run(conv3x3, args, 5, outcome);
      if (status != BERTH_OK) return status;
      float *const done = dst;
      dst = src;
      src = done;
    }
    if (turn < 0) memcpy(blurred_alpha, src, (size_t)count * sizeof *src);
    for (int64_t i = 0; turn >= 0 && i < count; ++i) {
      const float weight = has_alpha ? blurred_alpha[i] : 1;
      picture->pixels[i * step + turn] = (unsigned char)(weight > 1e-6F ? src[i] / weight + 0.5F : 0);
    }
  }
  for (int64_t i = 0; has_alpha && i < count; ++i)
    picture->pixels[i * step + step - 1] = (unsigned char)(blurred_alpha[i] + 0.5F);
  return BERTH_OK;
}

static void append(void *file, void *bytes, int size) { fwrite(bytes, 1, (size_t)size, file); }

/* 0 after a failure, with errno set. stb's own file functions do not notice a full disk. */
static int save(const char *path, const struct picture *picture) {
  const int is_png = ends_with(path, ".png"), width = picture->width, height = picture->height;
  errno = EFBIG;
  FILE *const file = is_png || (width <= 65535 && height <= 65535) ? fopen(path, "wb") : NULL; /* JPEG's limit */
  if (file == NULL) return 0;
  const int encoded = is_png
                          ? stbi_write_png_to_func(append, file, width, height, picture->channels, picture->pixels, 0)
                          : stbi_write_jpg_to_func(append, file, width, height, picture->channels, picture->pixels, 92);
  const int written = encoded && !ferror(file);
  return fclose(file) == 0 && written;
}

int main(int argc, char **argv) {
  char *rest = "";
  const long passes = argc == 4 ? strtol(argv[3], &rest, 10) : 8;
  if (argc < 3 || argc > 4 || passes < 1 || *rest != '\0' ||
      !(ends_with(argv[2], ".png") || ends_with(argv[2], ".jpg") || ends_with(argv[2], ".jpeg"))) {
    fprintf(stderr,
            "usage: blur INPUT OUTPUT [PASSES]\nBoth files are .png or .jpg. PASSES is 1 or more, and 8 by default.\n");
    return 2;
  }
  struct picture picture;
  picture.pixels = stbi_load(argv[1], &picture.width, &picture.height, &picture.channels, 0);
  if (picture.pixels == NULL) {
    fprintf(stderr, "blur: %s cannot be read as a PNG or JPEG: %s\n", argv[1], stbi_failure_reason());
    return 2;
  }

  float *const planes = malloc(3 * sizeof(float) * (size_t)picture.width * (size_t)picture.height);
  berth_runtime *runtime = NULL;
  berth_kernel *conv3x3 = NULL;
  berth_outcome outcome = BERTH_OUTCOME_INIT;
  int status = 1;
  if (planes == NULL) fprintf(stderr, "blur: out of memory\n");
  else if (berth_open(NULL, &runtime) || berth_find_kernel(runtime, "conv3x3", &conv3x3) ||
           blur(conv3x3, &picture, passes, planes, &outcome))
    fprintf(stderr, "blur: %s\n", berth_last_error());
  else if (!save(argv[2], &picture)) perror(argv[2]);
  else
    status = printf("blurred %dx%d pixels on %s (%s), into %s\n", picture.width, picture.height, outcome.device,
                    outcome.image, argv[2]) < 0;
  berth_close(runtime);
  free(planes);
  stbi_image_free(picture.pixels);
  return status;
}
