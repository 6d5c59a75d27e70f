# berth_add_kernels(TARGET SOURCE... [OPTIONS OPTION...])
#
# Compiles each NAME.berth into a pack, links that into TARGET, and lets TARGET include "NAME.h". The options go to
# berth-compile.
cmake_policy(VERSION 4.4)

function(berth_add_kernels target)
  cmake_parse_arguments(PARSE_ARGN arg "" "" OPTIONS)
  if(NOT TARGET "${target}" OR NOT arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "berth_add_kernels needs an existing target and then its kernel sources, "
                        "as in berth_add_kernels(app scale.berth)")
  endif()
  get_target_property(home "${target}" BINARY_DIR)
  if(NOT home STREQUAL CMAKE_CURRENT_BINARY_DIR)
    message(FATAL_ERROR "berth_add_kernels: ${target} belongs to another folder, where CMake would not see these rules; "
                        "call it in the CMakeLists.txt that adds ${target}")
  endif()

  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${target}-kernels")
  if(CMAKE_CXX_COMPILER_LOADED)
    set(language CXX)
  else()
    set(language C)
  endif()
  foreach(source IN LISTS arg_UNPARSED_ARGUMENTS)
    cmake_path(ABSOLUTE_PATH source)
    cmake_path(GET source STEM LAST_ONLY name)
    set(pack "${folder}/${name}")
    # A project of C alone has no CMAKE_CXX_COMPILER, and berth-compile then chooses.
    add_custom_command(
      OUTPUT "${pack}.o" "${pack}.h"
      COMMAND "${CMAKE_COMMAND}" -E make_directory "${folder}"
      COMMAND "${CMAKE_COMMAND}" -E env "$<$<BOOL:${CMAKE_CXX_COMPILER}>:CXX=${CMAKE_CXX_COMPILER}>"
              "$<TARGET_FILE:Berth::berth-compile>" "${source}" -o "${pack}.o" --header "${pack}.h" --depfile "${pack}.d"
              ${arg_OPTIONS}
      DEPENDS "${source}" Berth::berth-compile
      DEPFILE "${pack}.d"
      COMMENT "Compiling the kernels of ${name} for ${target}"
      CODEGEN COMMAND_EXPAND_LISTS VERBATIM)
    # A library of kernels alone has nothing else by which CMake could choose a linker.
    set_source_files_properties("${pack}.o" PROPERTIES EXTERNAL_OBJECT TRUE LANGUAGE "${language}")
    target_sources("${target}" PRIVATE "${pack}.o" "${pack}.h")
  endforeach()
  target_include_directories("${target}" PUBLIC "$<BUILD_INTERFACE:${folder}>")
endfunction()
