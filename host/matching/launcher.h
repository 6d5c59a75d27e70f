// This process's place among the ranks of a job on its node, as a launcher tells it.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

namespace berth {

struct LocalRank {
  uint32_t rank = 0;
  uint32_t count = 0;      // Of the ranks on the node. 0 if it is not known.
  std::string source = {}; // The variable that gave it.
};

// From "RANK" or "RANK/COUNT". Throws ERROR_ARGUMENT.
LocalRank parse_local_rank(std::string_view text);

// From the variables of torchrun, an MPI or Slurm. Empty if the process is alone. `variable` gives "" for an unset one.
std::optional<LocalRank> launchers_local_rank(const std::function<std::string(const char *)> &variable);

// Whether any launcher has started this process, even as the only rank on its node.
bool has_launcher(const std::function<std::string(const char *)> &variable);

} // namespace berth
