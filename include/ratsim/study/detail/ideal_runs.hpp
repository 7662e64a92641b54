#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "ratsim/core/detail/digest.hpp"
#include "ratsim/core/detail/setting_text.hpp"
#include "ratsim/core/settings.hpp"
#include "ratsim/sim/simulate.hpp"
#include "ratsim/study/sweep_plan.hpp"

namespace ratsim::detail {

[[nodiscard]] inline std::string digest_of(const Workload& workload) {
  Digest digest;
  digest.add({workload.gpus()});
  workload.for_each_step([&](const StepView& step) {
    if (const Transfer* moved = step.transfer) {
      // A new member stops this from compiling until it is counted too.
      const auto [source, destination, npa, bytes, op, tenant, earliest, flag_bytes, via] = *moved;
      digest.add({0, source, destination, npa.value(), bytes.count(), static_cast<std::uint64_t>(op), tenant,
                  ticks(earliest), flag_bytes.count(), static_cast<std::uint64_t>(via)});
    } else if (const Delay* delay = step.delay) {
      const auto [gpu, duration, earliest] = *delay;
      digest.add({1, gpu, ticks(duration), ticks(earliest)});
    }
    for (const auto& [earlier, until, immediate] : step.after) {
      digest.add({2, earlier, static_cast<std::uint64_t>(*until), immediate ? 1U : 0U});
    }
  });
  for (const Section& section : workload.sections()) {
    digest.add({3, section.first, section.end});
  }
  return digest.text();
}

/// The runs with free translation, each made once for all the points that have the same one. Thread-safe.
class IdealRuns {
 public:
  /// The graph itself is compared, as settings may have shaped it.
  template <std::invocable Simulate>
  [[nodiscard]] Timing times(const Workload& workload, const Experiment& experiment, Simulate&& simulate) {
    Config config = experiment.config;
    config.parts.clear();
    std::string key = fmt::format("{} {} {}", digest_of(workload), experiment.iterations, experiment.warmup);
    if (redraws(experiment)) {
      // Equal first draws do not make the later ones equal.
      const WorkloadSpec& spec = experiment.workload;
      key += fmt::format(" {} {} {}", spec.name, spec.draw, spec.options);
    }
    for_each_setting(config, [&](const SettingInfo& info, const auto& value) {
      key += " " + (only_translates(info.key) ? "" : setting_text(info.key, value));
    });
    Entry& entry = find(key);
    const std::scoped_lock lock(entry.mutex);
    if (!entry.times) {
      entry.times = simulate();
    }
    return *entry.times;
  }

  [[nodiscard]] std::size_t count() const {
    const std::scoped_lock lock(mutex_);
    return entries_.size();
  }

 private:
  struct Entry {
    std::mutex mutex;
    std::optional<Timing> times;
  };

  // The clock stays, since a request still waits for its edge.
  [[nodiscard]] static bool only_translates(std::string_view key) {
    constexpr std::array<std::string_view, 14> groups = {
        "cost.",   "mmu.",          "l1.",       "l2.",          "l3.",    "forward.",   "pwc.",
        "walker.", "pretranslate.", "prefetch.", "speculation.", "range.", "isolation.", "shootdown."};
    return key != "mmu.clock" &&
           std::ranges::any_of(groups, [key](std::string_view group) { return key.starts_with(group); });
  }

  Entry& find(const std::string& key) {
    const std::scoped_lock lock(mutex_);
    return entries_[key];
  }

  mutable std::mutex mutex_;
  std::map<std::string, Entry> entries_;
};

}  // namespace ratsim::detail
