#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <map>
#include <ostream>
#include <string>

#include "ratsim/core/detail/checks.hpp"
#include "ratsim/core/parse.hpp"
#include "ratsim/report/detail/gpu_tracks.hpp"
#include "ratsim/report/detail/trace_events.hpp"

namespace ratsim {

/// These bound the file and the memory, however long the run is.
struct TimelineOptions {
  /// The lowest-numbered GPUs that have anything to show.
  GpuId gpus = 64;
  /// The earliest slices of each kind on each GPU.
  std::uint32_t slices = 1000;
};

/// Transfers, walks, stalls and queue depths in the Chrome trace format, which Perfetto opens. Pass
/// `std::ref(timeline)` as the observer, and as `RunOptions::on_step` for the transfers.
class Timeline {
 public:
  /// `workload` names the steps, and must outlive this. A replay has none.
  explicit Timeline(const Config& config, const Workload* workload = nullptr,
                    const TimelineOptions& options = {})
      : clock_(detail::checked_clock(config)),
        workload_(workload != nullptr ? &workload->stored() : nullptr),
        most_gpus_(detail::checked_count("timeline gpus", options.gpus)),
        most_slices_(detail::checked_count("timeline slices", options.slices)) {}

  void operator()(const Completion& done, GpuId destination) {
    if (detail::GpuTracks* tracks = tracks_of(destination)) {
      tracks->add(done);
    }
  }

  void operator()(const StepEvent& event) {
    if (workload_ == nullptr || event.id >= workload_->size()) {
      throw InputError(fmt::format("the timeline has no workload with a step {}", event.id));
    }
    const auto step = static_cast<StepId>(event.id);
    const Transfer* moved = workload_->transfer(step);
    const GpuId gpu = moved != nullptr ? moved->source : workload_->delay(step)->gpu;
    const bool takes_no_time = event.milestone == Milestone::delivered && event.time == event.started;
    if (detail::GpuTracks* tracks = takes_no_time ? nullptr : tracks_of(gpu)) {
      tracks->add(event);
    }
  }

  /// Whether the options left anything out. Queue depths always cover the whole run.
  [[nodiscard]] bool cut_short() const {
    return gpus_cut_ || std::ranges::any_of(gpus_, [](const auto& gpu) {
             const detail::GpuTracks& tracks = gpu.second;
             return tracks.steps.cut || tracks.walks.cut ||
                    std::ranges::any_of(tracks.stalls, [](const detail::BusySpells& stall) {
                      return stall.horizon < detail::never<Cycles>;
                    });
           });
  }

  void write(std::ostream& stream) const {
    detail::TraceEvents events(stream);
    for (const auto& [gpu, tracks] : gpus_) {
      events.begin_process(fmt::format("GPU {}", gpu));
      write_steps(events, tracks);
      write_walks(events, tracks);
      write_stalls(events, tracks);
      for (std::size_t queue = 0; queue < detail::queue_names.size(); ++queue) {
        write_depths(events, tracks, queue);
      }
    }
    if (gpus_cut_) {
      events.remark("GPUs after this one are left out", {});
    }
    events.finish();
  }

 private:
  detail::GpuTracks* tracks_of(GpuId gpu) {
    if (gpus_.size() == most_gpus_ && !gpus_.contains(gpu)) {
      gpus_cut_ = true;
      if (gpu > gpus_.rbegin()->first) {
        return nullptr;
      }
      gpus_.erase(std::prev(gpus_.end()));
    }
    return &gpus_.try_emplace(gpu, most_slices_).first->second;
  }

  void write_steps(detail::TraceEvents& events, const detail::GpuTracks& tracks) const {
    for (const auto& [key, step] : tracks.steps.kept) {
      const auto& [started, id] = key;
      if (const Transfer* moved = workload_->transfer(static_cast<StepId>(id))) {
        const std::string name = !moved->leaves_gpu()
                                     ? "local copy"
                                     : fmt::format("{} at GPU {}", to_string(moved->op), moved->destination);
        events.slice("transfers", "transfer", name, started, step.complete,
                     fmt::format(R"("step": {}, "npa": "{}", "bytes": {}, "delivered_ns": {}, "faults": {})",
                                 id, to_string(moved->npa), moved->bytes.count(),
                                 to_nanoseconds(step.delivered), step.faults));
      } else {
        events.slice("delays", "delay", "delay", started, step.complete, fmt::format(R"("step": {})", id));
      }
    }
    if (tracks.steps.cut) {
      events.remark("later steps are left out", tracks.steps.kept.rbegin()->first.first);
    }
  }

  void write_walks(detail::TraceEvents& events, const detail::GpuTracks& tracks) const {
    for (const auto& [key, done] : tracks.walks.kept) {
      const Cycles begin = std::get<Cycles>(key);
      const Request& request = done.request;
      events.slice("walks", "walk", done.faulted() ? "walk to a fault" : "walk", clock_.time_of(begin),
                   clock_.time_of(begin + done.parts.walk),
                   fmt::format(R"("npa": "{}", "tenant": {}, "src": {}, "station": {})",
                               to_string(request.npa), request.tenant, request.source, request.station));
    }
    if (tracks.walks.cut) {
      events.remark("later walks are left out",
                    clock_.time_of(std::get<Cycles>(tracks.walks.kept.rbegin()->first)));
    }
  }

  void write_stalls(detail::TraceEvents& events, const detail::GpuTracks& tracks) const {
    for (std::size_t queue = 0; queue < tracks.stalls.size(); ++queue) {
      const std::string name = fmt::format("stall in {}", detail::queue_names.at(queue));
      const detail::BusySpells& stall = tracks.stalls.at(queue);
      for (const auto& [begin, end] : stall.spells) {
        events.slice(name, "stall", name, clock_.time_of(begin), clock_.time_of(end));
      }
      if (stall.horizon < detail::never<Cycles>) {
        events.remark(fmt::format("later stalls in {} are left out", detail::queue_names.at(queue)),
                      clock_.time_of(stall.horizon));
      }
    }
  }

  void write_depths(detail::TraceEvents& events, const detail::GpuTracks& tracks, std::size_t queue) const {
    const auto& bins = tracks.depths;
    const std::uint64_t width = detail::ticks(bins.width());
    std::uint64_t depth = 0;
    std::uint64_t shown = 0;
    for (std::size_t bin = 0; bin <= bins.cells().size() && !bins.cells().empty(); ++bin) {
      const detail::DepthChanges changes =
          bin < bins.cells().size() ? bins.cells()[bin] : detail::DepthChanges{};
      const std::uint64_t area = depth * width +
                                 changes.count.at(queue) * detail::ticks(bins.start_of(bin + 1)) -
                                 changes.cycles.at(queue);
      depth += changes.count.at(queue);
      if (std::exchange(shown, area) != area || bin == 0) {
        events.counter(detail::queue_names.at(queue), clock_.time_of(bins.start_of(bin)),
                       detail::ratio(area, width));
      }
    }
  }

  Clock clock_;
  const Workload* workload_;
  GpuId most_gpus_;
  std::size_t most_slices_;
  bool gpus_cut_ = false;
  std::map<GpuId, detail::GpuTracks> gpus_;
};

}  // namespace ratsim
