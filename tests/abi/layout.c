/* The layouts that built plugins and programs rely on. It is compiled as C and as C++, and never run. */
#include <berth/berth.h>
#include <berth/plugin.h>

#include <stddef.h>

#define HOLDS(name, condition) typedef char layout_##name[(condition) ? 1 : -1]
#define AT(type, field, offset) HOLDS(type##_##field##_has_moved, offsetof(type, field) == (offset))
/* A new field changes the size here. It must change it, or struct_size would not show that it is there. */
#define SIZE(type, size) HOLDS(type##_has_another_size, sizeof(type) == (size))

AT(berth_manifest_header, magic, 0);
AT(berth_manifest_header, abi_major, 8);
AT(berth_manifest_header, abi_minor, 10);
AT(berth_manifest_header, text_size, 12);
AT(berth_manifest_header, payload_size, 16);
SIZE(berth_manifest_header, 24);

AT(berth_plugin_entry, struct_size, 0);
AT(berth_plugin_entry, function_count, 4);
AT(berth_plugin_entry, manifest, 8);
AT(berth_plugin_entry, backend, 16);
AT(berth_plugin_entry, functions, 24);
SIZE(berth_plugin_entry, 32);

AT(berth_instance_options, struct_size, 0);
AT(berth_instance_options, log, 8);
AT(berth_instance_options, log_user, 16);
SIZE(berth_instance_options, 24);

AT(berth_backend, struct_size, 0);
AT(berth_backend, flags, 4);
AT(berth_backend, create_instance, 8);
AT(berth_backend, destroy_instance, 16);
AT(berth_backend, device_at, 24);
AT(berth_backend, create_context, 32);
AT(berth_backend, destroy_context, 40);
AT(berth_backend, load, 48);
AT(berth_backend, unload, 56);
AT(berth_backend, launch, 64);
AT(berth_backend, allocate, 72);
AT(berth_backend, release, 80);
AT(berth_backend, create_queue, 88);
AT(berth_backend, destroy_queue, 96);
AT(berth_backend, copy, 104);
AT(berth_backend, record_event, 112);
AT(berth_backend, wait, 120);
AT(berth_backend, destroy_event, 128);
AT(berth_backend, export_code, 136);
AT(berth_backend, list_drivers, 144);
AT(berth_backend, find_extension, 152);
SIZE(berth_backend, 160);

AT(berth_device_info, struct_size, 0);
AT(berth_device_info, kind, 4);
AT(berth_device_info, flags, 8);
AT(berth_device_info, vendor, 12);
AT(berth_device_info, name, 16);
AT(berth_device_info, driver, 24);
AT(berth_device_info, pci_address, 32);
AT(berth_device_info, uuid, 40);
AT(berth_device_info, formats, 48);
AT(berth_device_info, target, 56);
AT(berth_device_info, features, 64);
AT(berth_device_info, api_version, 72);
AT(berth_device_info, max_group_threads, 76);
AT(berth_device_info, max_group_size, 80);
AT(berth_device_info, max_groups, 92);
AT(berth_device_info, max_shared_bytes, 104);
AT(berth_device_info, max_arrays, 108);
AT(berth_device_info, max_scalar_bytes, 112);
AT(berth_device_info, reserved, 116);
AT(berth_device_info, memory_bytes, 120);
AT(berth_device_info, max_allocation_bytes, 128);
AT(berth_device_info, max_binding_bytes, 136);
SIZE(berth_device_info, 144);

AT(berth_image, struct_size, 0);
AT(berth_image, convention, 4);
AT(berth_image, format, 8);
AT(berth_image, entry, 16);
AT(berth_image, bytes, 24);
AT(berth_image, size, 32);
AT(berth_image, function, 40);
AT(berth_image, parameters, 48);
AT(berth_image, parameter_count, 56);
AT(berth_image, group, 60);
AT(berth_image, compiled, 72);
AT(berth_image, compiled_size, 80);
SIZE(berth_image, 88);

AT(berth_program_limits, struct_size, 0);
AT(berth_program_limits, max_group_threads, 4);
SIZE(berth_program_limits, 8);

AT(berth_launch_arg, role, 0);
AT(berth_launch_arg, type, 4);
AT(berth_launch_arg, value, 8);
AT(berth_launch_arg, offset, 16);
AT(berth_launch_arg, size, 24);
SIZE(berth_launch_arg, 32);

AT(berth_launch, struct_size, 0);
AT(berth_launch, arg_count, 4);
AT(berth_launch, args, 8);
AT(berth_launch, program, 16);
AT(berth_launch, begin, 24);
AT(berth_launch, end, 48);
AT(berth_launch, groups, 72);
SIZE(berth_launch, 88);

AT(berth_error, struct_size, 0);
AT(berth_error, ran, 4);
AT(berth_error, message, 8);
AT(berth_error, remedy, 2056);
SIZE(berth_error, 2312);

AT(berth_import_extension, struct_size, 0);
AT(berth_import_extension, reserved, 4);
AT(berth_import_extension, import_memory, 8);
SIZE(berth_import_extension, 16);

AT(berth_record_extension, struct_size, 0);
AT(berth_record_extension, reserved, 4);
AT(berth_record_extension, create_recording, 8);
AT(berth_record_extension, destroy_recording, 16);
AT(berth_record_extension, set_launch, 24);
AT(berth_record_extension, replay, 32);
SIZE(berth_record_extension, 40);

AT(berth_arg, kind, 0);
AT(berth_arg, type, 4);
AT(berth_arg, value, 8);
AT(berth_arg, count, 16);
AT(berth_arg, reserved, 24);
SIZE(berth_arg, 32);

/* A macro is compiled only where it is used. */
BERTH_MANIFEST(manifest, {"name" : "layout", "kernels" : []});
BERTH_PLUGIN_EXPORT const berth_plugin_entry berth_plugin = {sizeof berth_plugin, 0, &manifest.header, NULL, NULL};
berth_options options = BERTH_OPTIONS_INIT;
berth_outcome outcome = BERTH_OUTCOME_INIT;
berth_placement placement = BERTH_PLACEMENT_INIT;
berth_image_source source = BERTH_IMAGE_SOURCE_INIT;
berth_check_request request = BERTH_CHECK_REQUEST_INIT;
