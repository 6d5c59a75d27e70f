// Whether a file's GPU code will run on a machine's devices. It asks no driver.
#pragma once

#include "check/contents.h"
#include "check/machine.h"
#include "matching/verdict.h"

namespace berth::checking {

enum class Answer { all, unknown, some, none, unjudged };

const char *answer_name(Answer answer);

struct ModuleVerdict {
  Verdict verdict;
  std::string remedy = {};
  const FoundImage *image = nullptr; // The one that fits, or may.
  bool compiles = false;             // It is reached only by compiling PTX.
};

struct DeviceAnswer {
  NamedDevice device;
  Answer answer = Answer::all;
  std::string reason = {}, remedy = {};
  std::vector<ModuleVerdict> modules = {};
  size_t compiled = 0;        // How many of them are reached only by compiling PTX.
  uint32_t oldest_driver = 0; // That runs the device and loads the images that fit, as an api_version.
};

// Whether a device that loads these formats could have a use for the contents.
bool is_meant_for(const Contents &contents, const std::vector<std::string> &formats);

// Opens the images whose headers do not tell enough. Throws ERROR_INCOMPATIBLE if one of those is damaged.
DeviceAnswer judge(Contents &contents, const NamedDevice &device);

// For all the devices together, of which there is at least one.
Answer overall(const std::vector<DeviceAnswer> &devices);

} // namespace berth::checking
