#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <cstdlib>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "ratsim/core/detail/numbers.hpp"
#include "ratsim/core/error.hpp"
#include "ratsim/study/shard.hpp"

namespace ratsim {
namespace detail {

RATSIM_INLINE Shard checked_shard(std::uint64_t index, std::uint64_t count) {
  if (index >= count || count > UINT32_MAX) {
    throw InputError(fmt::format("there is no shard {} of {}; shards are numbered from 0", index, count));
  }
  return {.index = static_cast<std::uint32_t>(index), .count = static_cast<std::uint32_t>(count)};
}

[[nodiscard]] inline std::uint32_t variable(const Environment& environment, const char* name) {
  const char* const text = environment(name);
  try {
    return parse_as<std::uint32_t>(text == nullptr ? "" : text);
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", name, error.what()));
  }
}

[[nodiscard]] inline std::optional<Shard> rank_in(const Environment& environment, const char* rank,
                                                  const char* size) {
  return environment(size) == nullptr
             ? std::nullopt
             : std::optional(checked_shard(variable(environment, rank), variable(environment, size)));
}

[[nodiscard]] inline std::optional<Shard> array_task(const Environment& environment) {
  if (environment("SLURM_ARRAY_TASK_ID") == nullptr) {
    return std::nullopt;
  }
  const auto given_or = [&](const char* name, std::uint64_t otherwise) {
    return environment(name) == nullptr ? otherwise : variable(environment, name);
  };
  const std::uint64_t id = variable(environment, "SLURM_ARRAY_TASK_ID");
  const std::uint64_t count = variable(environment, "SLURM_ARRAY_TASK_COUNT");
  const std::uint64_t first = given_or("SLURM_ARRAY_TASK_MIN", 0);
  const std::uint64_t last =
      given_or("SLURM_ARRAY_TASK_MAX", first + (count - 1) * given_or("SLURM_ARRAY_TASK_STEP", 1));
  // For a list such as 1,3,5,7 Slurm gives the step as 1, so it is worked out from the ends.
  const std::uint64_t step = count > 1 ? (last - first) / (count - 1) : 1;
  if (step == 0 || id < first || (id - first) % step != 0 || first + (count - 1) * step != last) {
    throw InputError("the Slurm array is not evenly spaced; give the shard as I/N");
  }
  return checked_shard((id - first) / step, count);
}

[[nodiscard]] inline std::optional<Shard> slurm_shard(const Environment& environment) {
  const std::optional<Shard> job = array_task(environment);
  // SLURM_NTASKS would also be set in a batch script that starts only one process.
  const std::optional<Shard> task = rank_in(environment, "SLURM_PROCID", "SLURM_STEP_NUM_TASKS");
  if (job && task) {
    return checked_shard(std::uint64_t{job->index} * task->count + task->index,
                         std::uint64_t{job->count} * task->count);
  }
  return job ? job : task;
}

[[nodiscard]] inline std::optional<Shard> mpi_shard(const Environment& environment) {
  const std::optional<Shard> open_mpi = rank_in(environment, "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE");
  return open_mpi ? open_mpi : rank_in(environment, "PMI_RANK", "PMI_SIZE");
}

}  // namespace detail

RATSIM_INLINE Shard parse_shard(std::string_view text, const Environment& environment) {
  if (text == "slurm" || text == "mpi") {
    if (const auto shard =
            text == "slurm" ? detail::slurm_shard(environment) : detail::mpi_shard(environment)) {
      return *shard;
    }
    throw InputError(
        text == "slurm"
            ? "neither SLURM_ARRAY_TASK_ID nor SLURM_STEP_NUM_TASKS is set; use a job array or srun"
            : "neither OMPI_COMM_WORLD_SIZE nor PMI_SIZE is set; start this with mpirun");
  }
  const std::size_t slash = text.find('/');
  if (slash == std::string_view::npos) {
    throw InputError(fmt::format("{} is not I/N, slurm or mpi", detail::quote(text)));
  }
  return detail::checked_shard(detail::parse_whole(text.substr(0, slash)),
                               detail::parse_whole(text.substr(slash + 1)));
}

}  // namespace ratsim
