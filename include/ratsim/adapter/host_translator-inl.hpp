#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <unordered_map>
#include <utility>
#include <vector>

#include "ratsim/adapter/detail/overlap_order.hpp"
#include "ratsim/adapter/host_translator.hpp"
#include "ratsim/core/clock.hpp"
#include "ratsim/fabric/router.hpp"
#include "ratsim/io/settings_sources.hpp"
#include "ratsim/mmu/any_link_mmu.hpp"
#include "ratsim/mmu/detail/buffer_backing.hpp"
#include "ratsim/sim/setting_notes.hpp"
#include "ratsim/sim/simulate.hpp"

namespace ratsim::host {

class Translator::State {
 public:
  State(const Options& options, std::uint32_t ports)
      : config_(config_of(options)),
        mmu_(stock_mmu(), config_,
             {.input_queue = options.input_queue == 0 ? unlimited : std::optional(options.input_queue)}),
        clock_(config_.mmu.clock),
        router_(config_),
        stations_(options.stations),
        ports_(ports),
        gpu_(options.gpu) {
    if (ports > max_gpus || gpu_ >= max_gpus) {
      throw InputError(
          fmt::format("a port and the MMU each stand for a GPU, of which there are at most {}", max_gpus));
    }
    if (!stations_.empty() && stations_.size() != ports) {
      throw ConfigError("stations",
                        fmt::format("has {} entries, and there are {} ports", stations_.size(), ports));
    }
    if (!stations_.empty() && std::ranges::max(stations_) >= router_.stations()) {
      throw ConfigError("stations", fmt::format("station {} does not exist; pod.stations is {}",
                                                std::ranges::max(stations_), router_.stations()));
    }
    if (detail::maps_own_buffers(config_)) {
      mmu_.map_all();
    }
  }

  [[nodiscard]] const Config& config() const { return config_; }
  [[nodiscard]] const AnyLinkMMU& mmu() const { return mmu_; }

  [[nodiscard]] bool submit(const Access& access, Time now, Time delay) {
    catch_up(now);
    const Request request = request_of(access, now + delay);
    if (!mmu_.submit(request)) {
      refused_ = true;
      return false;
    }
    order_.add(request.id, {(std::uint64_t{access.port} << 16U) + access.tenant, request.npa,
                            Bytes(access.bytes), access.operation != Operation::load});
    in_flight_.emplace(submitted_++, Arrived{access, now + delay});
    return true;
  }

  [[nodiscard]] std::vector<Translated> advance(Time now) {
    catch_up(now);
    refused_ = false;
    return std::exchange(done_, {});
  }

  [[nodiscard]] std::optional<Time> next_event() const {
    if (!done_.empty()) {
      return now_;
    }
    // Room in a queue shows in the cycle after an acceptance, which need not be an event of the MMU.
    const std::optional<Cycles> next = refused_ ? mmu_.now() + 1_cycles : mmu_.next_event();
    return next ? std::optional(std::max(now_, time_of(*next))) : std::nullopt;
  }

  [[nodiscard]] Translated translate_alone(const Access& access, Time now) {
    catch_up(now);
    if (!in_flight_.empty()) {
      throw InputError("an untimed access came while timed ones were in flight");
    }
    const Request request = request_of(access, now);
    static_cast<void>(mmu_.submit(request));
    std::span<const Completion> done;
    while (done.empty()) {
      done = mmu_.advance(*mmu_.next_event());
    }
    const Translated result = result_of({access, now}, done.front());
    lead_ = mmu_.now() - clock_.edge_at_or_before(Picoseconds(now.count()));
    return result;
  }

  /// An access is one translation, so it faults if its bytes are not together in memory.
  [[nodiscard]] std::optional<std::uint64_t> peek(const Access& access) const {
    const Npa first(access.npa);
    const std::optional<std::uint64_t> spa = spa_of(first, access.tenant);
    const TableLayout& layout = mmu_.page_table().layout();
    for (Npa page = layout.start_of_page(first) + layout.page_size();
         spa && page - first < Bytes(access.bytes); page = page + layout.page_size()) {
      if (spa_of(page, access.tenant) != *spa + (page - first).count()) {
        return std::nullopt;
      }
    }
    return spa;
  }

 private:
  struct Arrived {
    Access access;
    Time time;
  };

  [[nodiscard]] static Config config_of(const Options& options) {
    const auto given = [](const std::string& text) {
      return text.empty() ? std::nullopt : std::optional(text);
    };
    const Config config = apply_sources(
        {.preset = given(options.preset), .file = given(options.config), .assignments = options.set});
    validate(config);
    detail::refuse_launch_settings(config, "and a host has none");
    return config;
  }

  [[nodiscard]] std::optional<std::uint64_t> spa_of(Npa npa, TenantId tenant) const {
    const std::optional<Mapping> range =
        config_.mmu.map.empty() ? std::nullopt : mmu_.page_table().range_of(npa, tenant);
    if (range) {
      return (range->spa + (npa - range->npa)).value();
    }
    return config_.mmu.strict ? std::nullopt : std::optional(npa.value());
  }

  [[nodiscard]] Time time_of(Cycles cycle) const { return Time(clock_.time_of(cycle - lead_).count()); }

  [[nodiscard]] Request request_of(const Access& access, Time arrival) const {
    if (access.port >= ports_) {
      throw InputError(fmt::format("port {} does not exist; there are {}", access.port, ports_));
    }
    const Npa npa(access.npa);
    mmu_.page_table().layout().check(npa);
    return {.id = submitted_,
            .npa = npa,
            .arrival = clock_.edge_at_or_after(Picoseconds(arrival.count())) + lead_,
            .station = stations_.empty() ? router_.station_of(access.port, gpu_, npa)
                                         : static_cast<StationId>(stations_[access.port]),
            .source = access.port,
            .tenant = access.tenant,
            .op = static_cast<Op>(access.operation)};
  }

  [[nodiscard]] Translated result_of(const Arrived& arrived, const Completion& completion) const {
    return {arrived.access, completion.faulted() ? std::nullopt : peek(arrived.access),
            static_cast<std::size_t>(completion.outcome), time_of(completion.done) - arrived.time};
  }

  void catch_up(Time now) {
    if (now < now_) {
      throw InputError(
          fmt::format("the host's time went back from {} ps to {} ps", now_.count(), now.count()));
    }
    now_ = now;
    for (const Completion& completion :
         mmu_.advance(clock_.edge_at_or_before(Picoseconds(now.count())) + lead_)) {
      order_.release(completion.request.id, [this, completion] {
        done_.push_back(result_of(in_flight_.extract(completion.request.id).mapped(), completion));
      });
    }
  }

  Config config_;
  AnyLinkMMU mmu_;
  Clock clock_;
  Router router_;
  std::vector<std::uint32_t> stations_;
  std::uint32_t ports_;
  GpuId gpu_;
  Time now_{};
  /// How far untimed accesses have put the MMU's clock ahead of the host's.
  Cycles lead_{};
  bool refused_ = false;
  std::uint64_t submitted_ = 0;
  std::unordered_map<std::uint64_t, Arrived> in_flight_;
  detail::OverlapOrder order_;
  std::vector<Translated> done_;
};

RATSIM_INLINE Translator::Translator(const Options& options, std::uint32_t ports)
    : state_(std::make_unique<State>(options, ports)) {}

RATSIM_INLINE Translator::~Translator() = default;

RATSIM_INLINE std::vector<std::string> Translator::notes() const { return notes_on(state_->config()); }

RATSIM_INLINE bool Translator::submit(const Access& access, Time now, Time delay) {
  return state_->submit(access, now, delay);
}

RATSIM_INLINE std::vector<Translated> Translator::advance(Time now) { return state_->advance(now); }

RATSIM_INLINE std::optional<Time> Translator::next_event() const { return state_->next_event(); }

RATSIM_INLINE Translated Translator::translate_alone(const Access& access, Time now) {
  return state_->translate_alone(access, now);
}

RATSIM_INLINE std::optional<std::uint64_t> Translator::peek(const Access& access) const {
  return state_->peek(access);
}

RATSIM_INLINE Counts Translator::counts() const {
  const MmuStats stats = state_->mmu().stats();
  return {stats.walks, stats.table_reads, stats.prefetches.issued};
}

}  // namespace ratsim::host
