#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "ratsim/analytic/bottleneck.hpp"
#include "ratsim/analytic/cost.hpp"
#include "ratsim/analytic/estimate_result.hpp"
#include "ratsim/core/clock.hpp"
#include "ratsim/core/parse.hpp"
#include "ratsim/io/detail/percentiles.hpp"
#include "ratsim/io/detail/shown_outcomes.hpp"
#include "ratsim/io/summary.hpp"
#include "ratsim/sim/results.hpp"

namespace ratsim {
namespace detail {

RATSIM_INLINE std::string grouped(std::string number) {
  const std::size_t first_digit = number.starts_with('-') ? 1 : 0;
  for (std::size_t at = std::min(number.find('.'), number.size()); at > first_digit + 3; at -= 3) {
    number.insert(at - 3, 1, ',');
  }
  return number;
}

RATSIM_INLINE std::string grouped(std::uint64_t count) { return grouped(std::to_string(count)); }

RATSIM_INLINE std::string in_ns(double nanoseconds) {
  return grouped(fmt::format("{:.1f}", nanoseconds)) + " ns";
}

RATSIM_INLINE std::string in_ns(Picoseconds time) { return in_ns(to_nanoseconds(time)); }

[[nodiscard]] inline std::string share_row(std::string_view name, std::string_view amount, double share) {
  return fmt::format("  {:<13}{:>15}{:>8.1f}%\n", name, amount, 100 * share);
}

[[nodiscard]] inline std::string mechanism_rows(const MmuStats& stats) {
  const PrefetchStats& prefetches = stats.prefetches;
  std::string text;
  const auto add = [&text](std::uint64_t count, const std::string& words) {
    text += count > 0 ? fmt::format("  {} {}\n", grouped(count), words) : "";
  };
  add(stats.faults - stats.denied, "of them faulted: their pages are not mapped.");
  add(stats.denied, "of them were denied: no grant allows them.");
  add(prefetches.issued,
      fmt::format("prefetches: {} timely, {} late, {} unused, {} polluting", grouped(prefetches.timely),
                  grouped(prefetches.late), grouped(std::to_string(prefetches.unused())),
                  grouped(prefetches.polluting)));
  add(prefetches.redundant + prefetches.dropped,
      fmt::format("more were not issued: {} redundant, {} dropped", grouped(prefetches.redundant),
                  grouped(prefetches.dropped)));
  add(stats.guesses, fmt::format("guesses, {} of them wrong", grouped(stats.wrong_guesses)));
  add(stats.merged_walks, "misses rode on another page's walk");
  add(stats.range_hits, "lookups hit in the range TLB");
  text += stats.counters.empty() ? "" : "\nCounters\n";
  for (const auto& [name, count] : stats.counters) {
    text += fmt::format("  {:<22}{:>15}\n", printable(name), grouped(count));
  }
  return text;
}

[[nodiscard]] inline std::string gpu_rows(std::span<const GpuStats> gpus, const Clock& clock) {
  constexpr std::string_view row = "  {:>4}{:>15}{:>12}{:>9}{:>16}\n";
  std::string text =
      gpus.empty() ? "" : "\n" + fmt::format(row, "GPU", "requests", "walks", "L1 hits", "mean latency");
  for (const auto& [gpu, stats, stations] : gpus) {
    text += fmt::format(row, gpu, grouped(stats.requests()), grouped(stats.walks),
                        fmt::format("{:.1f}%", 100 * stats.outcomes.share(Outcome::l1_hit)),
                        in_ns(stats.mean_latency() * clock.nanoseconds_per_cycle()));
  }
  return text;
}

[[nodiscard]] inline std::string translation_summary(const MmuStats& stats, const Config& config) {
  const Clock clock(config.mmu.clock);
  std::string text = fmt::format("\nOutcomes of {} translated requests ({} walks)\n",
                                 grouped(stats.requests()), grouped(stats.walks));
  for (const Outcome outcome : shown_outcomes(stats, config)) {
    text += share_row(to_string(outcome), grouped(stats.outcomes[outcome]), stats.outcomes.share(outcome));
  }
  text += mechanism_rows(stats);
  text += fmt::format("\nTranslation latency: mean {}\n ",
                      in_ns(stats.mean_latency() * clock.nanoseconds_per_cycle()));
  for (const auto& [name, percent] : reported_percentiles) {
    const auto cycles = static_cast<double>(stats.latency.percentile(percent).count());
    text +=
        fmt::format(" {} {} ", name, grouped(fmt::format("{:.0f}", cycles * clock.nanoseconds_per_cycle())));
  }
  return text + "ns\n";
}

[[nodiscard]] inline std::string iteration_row(const RunResult& result, std::size_t index) {
  const Comparison& iteration = result.iterations[index];
  return fmt::format("  iteration {:<5}{:.2f}x, {} added, {} walks\n", index + 1, iteration.slowdown(),
                     in_ns(iteration.added()), grouped(iteration.stats.mmu.walks));
}

RATSIM_INLINE std::string headline(const Times& times) {
  return fmt::format("{:.2f}x: {} with translation, {} without ({} added)\n", times.slowdown(),
                     in_ns(times.time), in_ns(times.ideal_time), in_ns(times.added()));
}

RATSIM_INLINE bool hides_cost(double ideal_time, double ideal_communication) {
  return ideal_communication > 0 && ideal_communication < 0.95 * ideal_time;
}

RATSIM_INLINE std::string token_lines(const RunResult& result) {
  if (result.tokens.passes == 0) {
    return "";
  }
  const auto rate = [](double tokens) { return grouped(fmt::format("{:.0f}", tokens)); };
  const auto milliseconds = [&](Picoseconds time) {
    return to_nanoseconds(time) / result.tokens.passes / 1e6;
  };
  return fmt::format(
      "{} tokens a second with translation, {} without ({:+.2f}%)\n"
      "A token takes {:.3f} ms with translation and {:.3f} ms without; communication is {:.1f}% of that\n",
      rate(result.tokens_per_second()), rate(result.ideal_tokens_per_second()), 100 / result.slowdown() - 100,
      milliseconds(result.time), milliseconds(result.ideal_time), 100 * result.communication_share());
}

RATSIM_INLINE std::string cause_lines(const RunResult& result) {
  const Resource limit = bottleneck(result);
  const Resource cause = added_by(result);
  const bool diluted =
      hides_cost(to_nanoseconds(result.ideal_time), to_nanoseconds(result.communication.ideal_time));
  return (limit == Resource::none
              ? ""
              : fmt::format("Bottleneck{}: {}\n", diluted ? " of communication" : "", describe(limit))) +
         (cause == Resource::none ? "" : fmt::format("Most of the added time: {}\n", describe(cause)));
}

[[nodiscard]] inline std::string latency_rows(const MmuStats& stats, const Clock& clock) {
  std::string text = "\nWhere the mean goes\n";
  for (const auto& [name, part] : latency_parts) {
    const std::uint64_t cycles = ticks(stats.parts.*part);
    text += share_row(name, in_ns(ratio(cycles, stats.requests()) * clock.nanoseconds_per_cycle()),
                      ratio(cycles, ticks(stats.parts.total())));
  }
  return text;
}

RATSIM_INLINE std::string qualifications(const RunResult& result) {
  const auto negative = [](const Times& times) { return times.added() < 0_ps; };
  const bool hidden =
      hides_cost(to_nanoseconds(result.ideal_time), to_nanoseconds(result.communication.ideal_time));
  const bool any_negative = (hidden && negative(result.communication)) ||
                            std::ranges::any_of(result.iterations, negative) ||
                            std::ranges::any_of(result.sections, negative);
  return (hidden ? "Communication alone " + headline(result.communication) : "") +
         (any_negative ? fmt::format("{}\n", why_negative) : "");
}

[[nodiscard]] inline std::string section_rows(const RunResult& result) {
  constexpr std::size_t shown = 8;
  const std::vector<SectionResult>& sections = result.sections;
  std::string text =
      sections.empty() ? "" : fmt::format("\nSections, summed: {}", headline(result.all_sections()));
  for (std::size_t at = 0; at < std::min(shown, sections.size()); ++at) {
    text += fmt::format("  {:<26} {:.2f}x, {} added to {}\n", printable(sections[at].name),
                        sections[at].slowdown(), in_ns(sections[at].added()), in_ns(sections[at].ideal_time));
  }
  return text + (sections.size() > shown
                     ? fmt::format("  and {} more, which the JSON lists\n", sections.size() - shown)
                     : "");
}

RATSIM_INLINE std::string nothing_translated(GpuId gpus, const Config& config) {
  if (gpus > config.pod.gpus_per_node) {
    return "\nNothing was translated: no traffic went between two nodes of one pod.\n";
  }
  return fmt::format(
      "\nNothing was translated: the pod is one node (pod.gpus_per_node is {}).\n"
      "Set pod.gpus_per_node=1 to translate all traffic.\n",
      config.pod.gpus_per_node);
}

}  // namespace detail

RATSIM_INLINE std::string summary(const RunResult& result) {
  using detail::in_ns;
  const PodStats& stats = result.stats;
  std::string text = "Slowdown " + detail::headline(result);
  if (const std::size_t count = result.iterations.size(); count > 1) {
    text += detail::iteration_row(result, 0) + detail::iteration_row(result, 1) +
            (count > 2 ? detail::iteration_row(result, count - 1) : "");
  }
  text += detail::token_lines(result) + detail::qualifications(result) + detail::cause_lines(result);
  text += fmt::format("{} bytes moved between {} GPUs\n", detail::grouped(stats.bytes.count()), result.gpus);
  if (result.pages > 1) {
    text += fmt::format("Up to {} pages are translated at one GPU\n", detail::grouped(result.pages));
  }
  if (stats.network_requests + stats.host_requests > 0) {
    text += fmt::format("{} requests took the network and {} the host, untranslated\n",
                        detail::grouped(stats.network_requests), detail::grouped(stats.host_requests));
  }
  if (stats.pretranslations > 0) {
    text += fmt::format("{} translate-only requests went ahead, and are counted below\n",
                        detail::grouped(stats.pretranslations));
  }
  text += detail::section_rows(result);
  if (stats.remote_requests == 0) {
    return text + detail::nothing_translated(result.gpus, result.config);
  }
  const auto mean = [&](Picoseconds total) {
    return in_ns(to_nanoseconds(total) / static_cast<double>(stats.remote_requests));
  };
  text += fmt::format("\nRound trip between nodes: mean {}\n", mean(stats.round_trips.total()));
  for (const auto& [name, part] : detail::round_trip_parts) {
    text += detail::share_row(
        name, mean(stats.round_trips.*part),
        detail::ratio((stats.round_trips.*part).count(), stats.round_trips.total().count()));
  }
  const Clock clock(result.config.mmu.clock);
  const Cost cost = cost_of(result.storage, Technology(result.config));
  return text + detail::translation_summary(stats.mmu, result.config) +
         detail::latency_rows(stats.mmu, clock) +
         fmt::format("\nOne Link MMU with its receive buffers: {} bits, about {:.2f} mm2\n",
                     detail::grouped(cost.storage_bits), cost.area_mm2) +
         detail::gpu_rows(result.per_gpu, clock);
}

RATSIM_INLINE std::string summary(const Estimate& result) {
  const std::string text =
      fmt::format("Estimated slowdown {}{} bytes moved between {} GPUs\n", detail::headline(result),
                  detail::grouped(result.bytes.count()), result.gpus);
  if (result.round_trip == Picoseconds{}) {
    return text + detail::nothing_translated(result.gpus, result.config);
  }
  return text + fmt::format(
                    "\nBottleneck: {}\nMost of the added time: {}\nTranslation latency: mean {}, {:.1f}% of "
                    "the round trip\n",
                    describe(result.bottleneck), describe(result.added_by),
                    detail::in_ns(result.translation_latency), 100 * result.translation_share());
}

RATSIM_INLINE std::string summary(const MmuStats& stats, const Config& config) {
  return stats.requests() == 0 ? "Nothing was translated.\n"
                               : detail::translation_summary(stats, config) +
                                     detail::latency_rows(stats, Clock(config.mmu.clock));
}

RATSIM_INLINE std::string summary(const ReplayResult& result) {
  const MmuStats& stats = result.stats;
  if (stats.requests() == 0) {
    return "The trace has no requests.\n";
  }
  const Clock clock(result.config.mmu.clock);
  std::string text =
      fmt::format("Replayed through {} Link MMU{}; the last request is done in cycle {}\n", result.mmus,
                  result.mmus == 1 ? "" : "s", detail::grouped(detail::ticks(result.last_done)));
  return text + summary(stats, result.config) + detail::gpu_rows(result.per_gpu, clock);
}

}  // namespace ratsim
