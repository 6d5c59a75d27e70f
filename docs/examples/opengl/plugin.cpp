#include "backend.h"

namespace {

// Its priority is below Vulkan's, which runs the same images without translating them.
BERTH_MANIFEST(manifest, {
  "name" : "opengl",
  "backend" : {
    "kinds" : [ "discrete-gpu", "integrated-gpu", "software" ],
    "formats" : ["spirv"],
    "priority" : 5,
    "remedy" : "install libegl1, libopengl0 and the OpenGL driver of your GPU"
  }
});

constexpr berth_backend backend = berth::sdk::make_backend<berth::opengl::Backend>(BERTH_BACKEND_ONE_THREAD);

} // namespace

BERTH_PLUGIN_EXPORT const berth_plugin_entry berth_plugin = {sizeof berth_plugin, 0, &manifest.header, &backend,
                                                             nullptr};
