#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "ratsim/workload/workload.hpp"

namespace ratsim::detail {

struct InnerWorkload {
  std::shared_ptr<const Workload> workload;
  std::optional<std::string> section{};
};

/// One workload of the steps of at least one other, which all run at once.
[[nodiscard]] inline Workload joined(GpuId gpus, std::vector<InnerWorkload> parts) {
  return {gpus, [parts = std::move(parts), next = std::size_t{0}](Workload& whole) mutable {
            const StepId first = whole.size();
            whole.add_workload(parts[next].workload);
            if (parts[next].section) {
              whole.add_section(*parts[next].section, first);
            }
            return ++next < parts.size();
          }};
}

}  // namespace ratsim::detail
