// Host memory straight from the system, in whole pages.
#pragma once

#include <berth/sdk/owner.hpp>

#include <cstdint>

namespace berth::os {

// Zeroed. A page takes no memory until it is touched. Throws ERROR_OUT_OF_MEMORY.
// Huge pages suit memory that will all be used.
sdk::Owner<char *> map_pages(uint64_t bytes, bool wants_huge = true);

uint64_t physical_memory();

} // namespace berth::os
