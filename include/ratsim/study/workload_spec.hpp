#pragma once

#include <fmt/format.h>

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "ratsim/analytic/estimate.hpp"
#include "ratsim/core/config.hpp"
#include "ratsim/core/detail/strings.hpp"
#include "ratsim/workload/alltoall.hpp"

namespace ratsim {

/// A workload by name, as a sweep varies it and a folder records it.
struct WorkloadSpec {
  std::string name = "alltoall";
  /// Empty for the workload's own default.
  std::optional<GpuId> gpus{};
  std::optional<Bytes> size{};
  /// Whatever else its factory takes, such as `layout`.
  std::map<std::string, std::string> options{};

  friend bool operator==(const WorkloadSpec&, const WorkloadSpec&) = default;
};

namespace detail {

[[nodiscard]] inline std::map<std::string, std::vector<std::string>> generator_options() {
  return {{"layout", {"contiguous", "paged"}}};
}

[[nodiscard]] inline AllToAll alltoall_shape(const WorkloadSpec& spec, const Config& config) {
  AllToAll shape;
  shape.gpus = spec.gpus.value_or(shape.gpus);
  shape.size = spec.size.value_or(shape.size);
  for (const auto& [option, value] : spec.options) {
    if (option != "layout") {
      throw InputError(fmt::format("{} does not apply to alltoall", option));
    }
    if (value == "paged") {
      shape.chunk_alignment = config.mmu.page_size;
    } else if (value != "contiguous") {
      throw InputError(fmt::format("layout: {} is neither contiguous nor paged", quote(value)));
    }
  }
  return shape;
}

}  // namespace detail

/// Builds one of the generators by name.
[[nodiscard]] inline Workload generate(const WorkloadSpec& spec, const Config& config) {
  if (spec.name != "alltoall") {
    throw InputError(fmt::format("{} is not the name of a workload (alltoall)", detail::quote(spec.name)));
  }
  return alltoall(detail::alltoall_shape(spec, config));
}

/// Refuses a workload that has no closed form.
[[nodiscard]] inline Estimate estimate_by_name(const WorkloadSpec& spec, const Config& config) {
  if (spec.name != "alltoall") {
    throw InputError(fmt::format("{} cannot be estimated, only alltoall can; simulate it instead",
                                 detail::quote(spec.name)));
  }
  return estimate(detail::alltoall_shape(spec, config), config);
}

/// Turns names into workloads. A sweep may call `make` from several threads at once.
struct WorkloadFactory {
  std::function<Workload(const WorkloadSpec&, const Config&)> make = generate;
  /// The options that `make` knows, each with its values if they can be listed, so that a misspelt one is
  /// refused before anything runs.
  std::map<std::string, std::vector<std::string>> options = detail::generator_options();
  /// Text that changes when a name comes to mean something else, such as a digest of a file. A folder is
  /// resumed only if it is the same. It is asked once for each name, and may throw to refuse that name.
  std::function<std::string(const std::string&)> fingerprint{};
};

}  // namespace ratsim
