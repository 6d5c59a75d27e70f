// What a check found, in the form that the C API hands out.
#pragma once

#include "check/judge.h"

#include <berth/api/check.h>

#include <deque>
#include <unordered_set>

namespace berth::checking {

// Owns all that the C struct points to.
class Result : public berth_check_result {
public:
  Result(const Contents &contents, const std::vector<DeviceAnswer> &answers, Answer overall, const std::string &why);
  Result(const Result &) = delete;
  Result &operator=(const Result &) = delete;

private:
  void add_device(const Contents &contents, const DeviceAnswer &device);
  // Thousands of modules share a few sentences.
  const char *keep(const std::string &text) { return texts_.insert(text).first->c_str(); }

  std::unordered_set<std::string> texts_;
  std::deque<berth_found_image> images_;
  std::deque<berth_module_verdict> verdicts_;
  std::deque<berth_device_answer> devices_;
  std::vector<size_t> first_images_; // Of each module.
  std::vector<const char *> names_;
  std::vector<const berth_found_image *> image_list_;
  std::deque<std::vector<const berth_module_verdict *>> verdict_lists_;
  std::vector<const berth_device_answer *> device_list_;
};

} // namespace berth::checking
