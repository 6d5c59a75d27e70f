#include "backend.h"

// berth-compile writes the rest of the entry, from manifest.json and the standard kernels.
extern "C" constexpr berth_backend berth_backend_vulkan = berth::sdk::make_backend<berth::vulkan::Backend>();
