/* Blurs a PNG or JPEG photograph, and says where that ran: blur INPUT OUTPUT [PASSES] */
#include <berth/berth.h>

#include <stb_image.h>
#include <stb_image_write.h>

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

struct picture {
  unsigned char *pixels;
  int width, height, channels;
};

static int ends_with(const char *text, const char *end) {
  return strlen(text) >= strlen(end) && strcasecmp(text + strlen(text) - strlen(end), end) == 0;
}

/* What blurring needs. conv3x3 works on one plane of floats, so each channel is taken out, blurred and put back. */
struct job {
  struct picture picture;
  long passes;
  berth_kernel *conv3x3;
  berth_outcome outcome;
  float *plane, *spare, *alpha; /* Each has a float for every pixel. */
};

static int64_t area(const struct picture *picture) { return (int64_t)picture->width * picture->height; }

static void swap(float **first, float **second) {
  float *const kept = *first;
  *first = *second;
  *second = kept;
}

static berth_status blur_plane(struct job *job, float **plane) {
  static const float taps[9] = {0.0625F, 0.125F, 0.0625F, 0.125F, 0.25F, 0.125F, 0.0625F, 0.125F, 0.0625F};
  const int64_t count = area(&job->picture);
  for (long pass = 0; pass < job->passes; ++pass) {
    const berth_arg args[] = {berth_i32(job->picture.width), berth_i32(job->picture.height),
                              berth_array(*plane, count, BERTH_F32), berth_array(taps, 9, BERTH_F32),
                              berth_array(job->spare, count, BERTH_F32)};
    const berth_status status = berth_run(job->conv3x3, args, 5, &job->outcome);
    if (status != BERTH_OK) return status;
    swap(plane, &job->spare);
  }
  return BERTH_OK;
}

/* Colours are weighted by their alpha, which comes last, or those of transparent pixels would bleed into the rest. */
static berth_status blur(struct job *job) {
  const int64_t count = area(&job->picture), step = job->picture.channels;
  const int has_alpha = step % 2 == 0;
  unsigned char *const alpha = job->picture.pixels + step - 1;
  for (int64_t i = 0; has_alpha && i < count; ++i) job->alpha[i] = alpha[i * step];
  berth_status status = has_alpha ? blur_plane(job, &job->alpha) : BERTH_OK;
  for (int64_t channel = 0; status == BERTH_OK && channel < step - has_alpha; ++channel) {
    unsigned char *const colour = job->picture.pixels + channel;
    for (int64_t i = 0; i < count; ++i) job->plane[i] = (float)(colour[i * step] * (has_alpha ? alpha[i * step] : 1));
    status = blur_plane(job, &job->plane);
    for (int64_t i = 0; status == BERTH_OK && i < count; ++i) {
      const float weight = has_alpha ? job->alpha[i] : 1;
      colour[i * step] = (unsigned char)(weight > 1e-6F ? job->plane[i] / weight + 0.5F : 0);
    }
  }
  for (int64_t i = 0; status == BERTH_OK && has_alpha && i < count; ++i)
    alpha[i * step] = (unsigned char)(job->alpha[i] + 0.5F);
  return status;
}

static void append(void *file, void *bytes, int size) { fwrite(bytes, 1, (size_t)size, file); }

/* 0 after a failure, with errno set. stb's own file functions do not notice a full disk. */
static int save(const char *path, const struct picture *picture) {
  const int is_png = ends_with(path, ".png"), width = picture->width, height = picture->height;
  errno = EFBIG;
  FILE *const file = is_png || (width <= 65535 && height <= 65535) ? fopen(path, "wb") : nullptr; /* JPEG's limit */
  if (file == nullptr) return 0;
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
  if (picture.pixels == nullptr) {
    fprintf(stderr, "blur: %s cannot be read as a PNG or JPEG: %s\n", argv[1], stbi_failure_reason());
    return 2;
  }

  const size_t count = (size_t)area(&picture);
  float *const planes = malloc(3 * count * sizeof *planes);
  if (planes == nullptr) {
    fprintf(stderr, "blur: out of memory\n");
    stbi_image_free(picture.pixels);
    return 1;
  }
  struct job job = {picture, passes, nullptr, BERTH_OUTCOME_INIT, planes, planes + count, planes + 2 * count};
  berth_runtime *runtime = nullptr;
  int status = 1;
  if (berth_open(nullptr, &runtime) || berth_find_kernel(runtime, "conv3x3", &job.conv3x3) || blur(&job))
    fprintf(stderr, "blur: %s\n", berth_last_error());
  else if (!save(argv[2], &picture)) perror(argv[2]);
  else
    status = printf("blurred %dx%d pixels on %s (%s), into %s\n", picture.width, picture.height, job.outcome.device,
                    job.outcome.image, argv[2]) < 0;
  berth_close(runtime);
  free(planes);
  stbi_image_free(picture.pixels);
  return status;
}
