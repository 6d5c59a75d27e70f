/* saxpy.cu, as nvcc built it. */
#ifndef BERTH_SAXPY_FATBIN_H
#define BERTH_SAXPY_FATBIN_H

__asm__(".pushsection .rodata\n.balign 16\nsaxpy_fatbin: .incbin \"" FATBIN "\"\n.popsection");
extern const char saxpy_fatbin[] __attribute__((visibility("hidden")));

#endif
