#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "ratsim/mmu/page_stream.hpp"
#include "ratsim/workload/pretranslate.hpp"

namespace ratsim::detail {

/// What each GPU's software knows of a workload: the pages that each of its stations will be asked for.
class LayoutGuide {
 public:
  LayoutGuide(const Workload& workload, const Config& config)
      : router_(config), page_(config.mmu.page_size), incoming_(max_gpus) {
    constexpr std::uint64_t most_pages = 1U << 26U;
    check_step_count(workload.size());
    const Topology topology(config);
    std::uint64_t pages = 0;
    workload.for_each_step([&](const StepView& step) {
      if (const std::optional<Transfer> moved = translated_part(step.transfer, topology)) {
        incoming_[moved->destination].push_back(*moved);
        pages += config.prefetch.guide == GuideSource::layout ? moved->bytes / page_ + 1 : 0;
      }
    });
    if (pages > most_pages / router_.stations()) {
      throw ConfigError("prefetch.guide",
                        fmt::format("the layout would give the stations more than {} pages", most_pages));
    }
  }

  [[nodiscard]] std::vector<PageStream> streams(GpuId gpu, StationId station) const {
    std::vector<PageStream> streams;
    for (const Transfer& moved : incoming_[gpu]) {
      const Npa end = moved.npa + moved.bytes;
      if (router_.first_through(station, moved.source, moved.routed_to(), moved.npa) < end) {
        PageStream& stream = streams.emplace_back(PageStream{.tenant = moved.tenant, .source = moved.source});
        for (std::uint64_t page = (moved.npa - Npa{}) / page_; Npa{} + page_ * page < end; ++page) {
          const Npa start = Npa{} + page_ * page;
          if (router_.first_through(station, moved.source, moved.routed_to(), std::max(start, moved.npa)) <
              std::min(end, start + page_)) {
            stream.pages.emplace_back(page);
          }
        }
      }
    }
    return streams;
  }

 private:
  Router router_;
  Bytes page_;
  std::vector<std::vector<Transfer>> incoming_;
};

}  // namespace ratsim::detail
