#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <set>
#include <tuple>
#include <vector>

#include "ratsim/fabric/detail/topology.hpp"
#include "ratsim/workload/detail/changed.hpp"
#include "ratsim/workload/detail/joined.hpp"
#include "ratsim/workload/detail/page_set.hpp"
#include "ratsim/workload/pretranslate.hpp"
#include "ratsim/workload/workload.hpp"

namespace ratsim {
namespace detail {

RATSIM_INLINE std::optional<Transfer> translated_part(const Transfer* transfer, const Topology& topology) {
  if (transfer == nullptr || transfer->op == Op::translate) {
    return std::nullopt;
  }
  const Piece first =
      topology.pieces(transfer->source, transfer->destination, transfer->op, transfer->bytes, transfer->via)
          .front();
  Transfer part = *transfer;
  part.bytes = first.bytes;
  return first.link == Link::scale_up && first.bytes > 0_B ? std::optional(part) : std::nullopt;
}

RATSIM_INLINE Picoseconds pretranslation_lead(const Config& config) {
  checked_count("pretranslate.pages", config.pretranslate.pages.value_or(1));
  return checked_time("pretranslate.lead", config.pretranslate.lead.value_or(0_ps), checked_clock(config));
}

inline void check_pretranslations(double requests) {
  constexpr std::uint64_t most = 1U << 24U;
  if (requests > most) {
    throw ConfigError("pretranslate.pages",
                      fmt::format("would allow more than {} requests; set it lower", most));
  }
}

/// Those for the pages that transfers cover whole. The rest are at most two pages a transfer.
[[nodiscard]] inline double least_pretranslations(const Workload& workload, const Topology& topology,
                                                  const Config& config) {
  const Bytes page = config.mmu.page_size;
  PageSet whole;
  workload.for_each_step([&](const StepView& step) {
    if (const std::optional<Transfer> moved = translated_part(step.transfer, topology)) {
      const Bytes start = moved->npa - Npa{};
      const std::uint64_t asked_end = start / page + config.pretranslate.pages.value_or(UINT32_MAX);
      whole.add((std::uint64_t{moved->tenant} * max_gpus + moved->source) * max_gpus + moved->destination,
                round_up(start, page) / page, std::min((start + moved->bytes) / page, asked_end));
    }
  });
  const Router& router = topology.router();
  const std::uint64_t stations =
      config.fabric.routing == Routing::pair
          ? 1
          : std::min<std::uint64_t>(router.stations(), page / router.request_size());
  return static_cast<double>(whole.count()) * static_cast<double>(stations);
}

}  // namespace detail

RATSIM_INLINE Workload with_pretranslation(const Workload& workload, const Config& config) {
  const detail::Topology topology(config);
  detail::check_pretranslations(detail::least_pretranslations(workload, topology, config));
  const Router& router = topology.router();
  const Bytes page = config.mmu.page_size;
  const auto delayed = detail::changed(workload, {workload.gpus(), detail::pretranslation_lead(config)});
  const auto requests = std::make_shared<Workload>(workload.gpus());
  std::set<std::tuple<GpuId, GpuId, TenantId, Npa, StationId>> sent;
  workload.for_each_step([&](const StepView& step) {
    const std::optional<Transfer> part = detail::translated_part(step.transfer, topology);
    if (!part) {
      return;
    }
    const Transfer& moved = *part;
    const Npa end = moved.npa + moved.bytes;
    Npa start = Npa{} + page * ((moved.npa - Npa{}) / page);
    for (std::uint64_t left = config.pretranslate.pages.value_or(UINT32_MAX); left > 0 && start < end;
         --left, start = start + page) {
      for (StationId station = 0; station < router.stations(); ++station) {
        const Npa first =
            router.first_through(station, moved.source, moved.routed_to(), std::max(start, moved.npa));
        if (first < std::min(end, start + page) &&
            sent.emplace(moved.source, moved.destination, moved.tenant, start, station).second) {
          requests->add({.source = moved.source,
                         .destination = moved.destination,
                         .npa = first,
                         .bytes = 1_B,
                         .op = Op::translate,
                         .tenant = moved.tenant,
                         .via = moved.in_switch() ? Via::multicast : Via::any});
        }
      }
      detail::check_pretranslations(static_cast<double>(sent.size()));
    }
  });
  return detail::joined(workload.gpus(), {{delayed}, {requests}});
}

}  // namespace ratsim
