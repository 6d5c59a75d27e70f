// A stand-in for a loader, which passes each call to the real one unless its script says otherwise. Every parameter of
// these APIs is an integer or a pointer, so one shape of function forwards them all.
#pragma once

#include "script.h"

#include <dlfcn.h>

#include <array>
#include <cstdint>
#include <tuple>

using Word = intptr_t;
using Words = std::array<Word, 11>;

Script &script();
// Called when the real function has returned `result`. May change what it gave.
Word amend(std::string_view name, const Words &args, Word result);

inline Word forward(const char *name, const Words &args) {
  static void *const real = dlopen(REAL_LOADER, RTLD_NOW | RTLD_LOCAL);
  const auto function =
      reinterpret_cast<Word (*)(Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word)>(dlsym(real, name));
  return amend(name, args, std::apply(function, args));
}

#define SHIM(name, ...)                                                                                         \
  extern "C" Word shim_##name(Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word) __asm__(#name); \
  Word shim_##name(Word a, Word b, Word c, Word d, Word e, Word f, Word g, Word h, Word i, Word j, Word k) {    \
    const Words args{a, b, c, d, e, f, g, h, i, j, k};                                                          \
    __VA_ARGS__;                                                                                                \
    return forward(#name, args);                                                                                \
  }
// A function that cannot fail, one that returns its result code, and one that writes it through a parameter.
#define PASSES(name) SHIM(name, )
#define RETURNS_CODE(name) SHIM(name, if (const auto code = script().enter(#name)) return *code)
#define WRITES_CODE(name, position)                                            \
  SHIM(name,                                                                   \
       if (const auto code = script().enter(#name)) return args[position] != 0 \
       ? *reinterpret_cast<int *>(args[position]) = *code,                     \
       0 : 0)
