#include "matching/launcher.h"

#include "signature/words.h"

#include <berth/sdk/error.hpp>

namespace berth {
namespace {

// An inner launcher's processes inherit the outer one's variables, so these are in the order in which they nest,
// innermost first. Slurm is outside them all.
constexpr std::pair<const char *, const char *> launchers[] = {
    {"LOCAL_RANK", "LOCAL_WORLD_SIZE"},                           // torchrun
    {"OMPI_COMM_WORLD_LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_SIZE"}, // Open MPI
    {"MV2_COMM_WORLD_LOCAL_RANK", "MV2_COMM_WORLD_LOCAL_SIZE"},   // MVAPICH
    {"MPI_LOCALRANKID", "MPI_LOCALNRANKS"},                       // Hydra, of MPICH and Intel MPI
    {"PALS_LOCAL_RANKID", "PALS_LOCAL_SIZE"}};                    // HPE's PALS

// Slurm lists a step's tasks for all its nodes: "4(x2),3" is 4, 4 and 3.
uint32_t tasks_on_node(const std::string &list, uint32_t node) {
  for (const std::string &entry : split(list, ",")) {
    const std::vector<std::string> numbers = split(entry, "(x)");
    const uint32_t nodes = numbers.size() > 1 ? parse_number<uint32_t>(numbers[1]).value_or(0) : 1;
    if (node < nodes) return numbers.empty() ? 0 : parse_number<uint32_t>(numbers[0]).value_or(0);
    node -= nodes;
  }
  return 0;
}

} // namespace

LocalRank parse_local_rank(std::string_view text) {
  const size_t slash = text.find('/');
  const auto rank = parse_number<uint32_t>(text.substr(0, slash));
  const uint32_t count = slash != text.npos ? parse_number<uint32_t>(text.substr(slash + 1)).value_or(0) : 0;
  if (!rank || (slash != text.npos && count <= *rank))
    throw Error(BERTH_ERROR_ARGUMENT, concat("BERTH_LOCAL_RANK is '", text, "'"),
                "write this process's number on its node, from 0; or that and the count, such as 1/4; or off");
  return {*rank, count, "BERTH_LOCAL_RANK"};
}

bool has_launcher(const std::function<std::string(const char *)> &variable) {
  for (const auto &[rank_name, count_name] : launchers)
    if (!variable(rank_name).empty()) return true;
  return !variable("SLURM_STEP_TASKS_PER_NODE").empty();
}

std::optional<LocalRank> launchers_local_rank(const std::function<std::string(const char *)> &variable) {
  const auto number = [&](const char *name) { return parse_number<uint32_t>(variable(name)); };
  std::vector<LocalRank> claims;
  for (const auto &[rank_name, count_name] : launchers)
    if (const auto rank = number(rank_name)) claims.push_back({*rank, number(count_name).value_or(0), rank_name});
  // A batch script has SLURM_LOCALID=0 too, but is no step.
  const std::string step = variable("SLURM_STEP_TASKS_PER_NODE");
  if (const auto rank = number("SLURM_LOCALID"); rank && (*rank != 0 || !step.empty()))
    claims.push_back({*rank, tasks_on_node(step, number("SLURM_NODEID").value_or(0)), "SLURM_LOCALID"});

  for (LocalRank &claim : claims)
    if (claim.count <= claim.rank) claim.count = 0;
  // A launcher that starts one process says nothing of its neighbours. A rank without a count may have been exported
  // once for all of them by a job's script.
  auto best = std::ranges::find_if(claims, [](const LocalRank &claim) { return claim.count > 1; });
  if (best == claims.end()) best = std::ranges::find(claims, 0U, &LocalRank::count);
  return best != claims.end() ? std::optional(*best) : std::nullopt;
}

} // namespace berth
