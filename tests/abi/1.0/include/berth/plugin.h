/* The contract between Berth's host and its plugins. C99, with no dependency. docs/abi.md is the reference,
 * and `berth conform` checks a plugin against it.
 *
 * Rules that hold in every header below:
 * - A struct that starts with struct_size grows only at its end. Its writer sets struct_size to the size
 *   it was compiled with; its reader ignores fields it does not know and takes missing ones as zero.
 *   The host's are never shorter than in version 1.0.
 * - Strings are NUL-terminated UTF-8. Pointers are not null unless their comment says so.
 * - What a function is given is borrowed for that call only, unless its comment says otherwise.
 * - No function throws, prints, aborts or exits. */
#ifndef BERTH_PLUGIN_H
#define BERTH_PLUGIN_H

#include <berth/abi/backend.h>
#include <berth/abi/device.h>
#include <berth/abi/entry.h>
#include <berth/abi/image.h>
#include <berth/abi/import.h>
#include <berth/abi/launch.h>
#include <berth/abi/manifest.h>
#include <berth/abi/native.h>
#include <berth/abi/record.h>
#include <berth/abi/status.h>
#include <berth/abi/types.h>

#endif
