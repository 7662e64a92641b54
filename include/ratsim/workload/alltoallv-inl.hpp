#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "ratsim/workload/alltoallv.hpp"
#include "ratsim/workload/collective_options.hpp"
#include "ratsim/workload/detail/packed_exchange.hpp"
#include "ratsim/workload/detail/rounds.hpp"
#include "ratsim/workload/generator.hpp"
#include "ratsim/workload/option_reader.hpp"

namespace ratsim {

RATSIM_INLINE Workload alltoallv(const AllToAllV& shape) {
  std::vector<Group> groups = shape.groups;
  if (groups.empty()) {
    groups.push_back(
        detail::checked_group({}, detail::checked_gpus(static_cast<GpuId>(shape.matrix.size()))));
  }
  GpuId needed = 2;
  for (const Group& group : groups) {
    needed = std::max(needed, group.empty() ? 0 : std::ranges::max(group) + 1);
  }
  Workload workload(shape.gpus.value_or(needed));
  detail::Rounds rounds(workload, shape.tenant);
  for (const Group& group : detail::checked_groups(std::move(groups), workload.gpus())) {
    detail::send_packed(rounds, shape.matrix, group, shape.npa);
  }
  return workload;
}

RATSIM_INLINE Generator alltoallv_generator() {
  const auto read_options = [](OptionReader& options, const Recordings& files) -> Generator::Build {
    const std::optional<std::string> file = options.file("matrix", "the bytes from each row to each column");
    AllToAllV shape{.matrix = file ? files.matrix(*file) : TrafficMatrix(), .gpus = options.gpus()};
    shape.groups = detail::groups_in(options, options.gpus(static_cast<GpuId>(shape.matrix.size())));
    return [shape, file](const Config& /*config*/) {
      return file ? alltoallv(shape)
                  : throw ConfigError("matrix", "is missing: alltoallv needs a file with a square of sizes");
    };
  };
  return {"alltoallv", read_options};
}

}  // namespace ratsim
