// Berth for C++17 and later, with or without exceptions: the C API with owners, typed arrays and checked calls.
//
// Each function keeps the contract of the C function that it is named after. docs/cpp.md has the rest.
//
// The names are in an inline namespace, so that they are not the symbols of a pack or a plugin in the same program.
#pragma once

#include <berth/berth.h>
#include <berth/cpp/buffer.hpp>
#include <berth/cpp/check.hpp>
#include <berth/cpp/kernel.hpp>
#include <berth/cpp/native.hpp>
#include <berth/cpp/pinned.hpp>
#include <berth/cpp/queue.hpp>
#include <berth/cpp/runtime.hpp>
#include <berth/cpp/sequence.hpp>
