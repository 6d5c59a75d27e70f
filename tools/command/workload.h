// A call of any kernel, made up from its signature.
#pragma once

#include "block.h"
#include "command.h"

namespace berth::command {

struct Shape {
  enum Aspect { square, wide, tall }; // How the items are spread over two or three axes.

  int64_t items = 1;
  int64_t other_sizes = 5; // For a size that does not count items, such as a filter's width.
  Aspect aspect = square;
};

// A whole number, or a power of two with an offset: "16379", "2^24+3". Throws ERROR_ARGUMENT.
int64_t parse_count(std::string_view text);

class Workload {
public:
  // Chooses the scalars, and makes no array yet. `settings` give a scalar's value, or an array's range as "LOW:HIGH".
  // Throws ERROR_ARGUMENT if the kernel refuses them.
  Workload(berth_kernel *kernel, const Shape &shape, std::map<std::string, std::string> settings);

  // Fills the arrays with seeded values, and puts a guard zone of `margin` bytes on each side of each.
  void generate(Pages pages, uint32_t margin = 0);

  // They point into this object.
  std::vector<berth_arg> args() const;
  std::string spell_scalars() const; // "n=16379 a=0.75"
  uint64_t bytes_of(size_t array) const {
    return static_cast<uint64_t>(extents[array]) * berth_type_size(parameters[array]->type);
  }
  // The least that must pass to and from memory.
  uint64_t traffic() const;

  berth_kernel *kernel;
  std::vector<const berth_parameter_info *> parameters;
  std::vector<int64_t> extents;
  uint32_t margin = 0;
  std::vector<Block> arrays; // With their guard zones. Empty for a scalar, and until they are generated.

private:
  // The least value of an array, and the first that is too great.
  std::pair<double, double> range_of(size_t array) const;
  void fill(size_t array);

  std::map<std::string, std::string> settings_;
  std::vector<berth_arg> args_;
};

// Throws ERROR_ARGUMENT for a setting that names no parameter of any of the kernels.
void check_settings(const std::vector<berth_kernel *> &kernels, const Options &options);

} // namespace berth::command
