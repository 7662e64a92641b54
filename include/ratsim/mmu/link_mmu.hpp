#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <ranges>
#include <span>
#include <tuple>
#include <vector>

#include "ratsim/core/config.hpp"
#include "ratsim/core/detail/index_set.hpp"
#include "ratsim/core/error.hpp"
#include "ratsim/mmu/detail/permissions.hpp"
#include "ratsim/mmu/detail/shared_levels.hpp"
#include "ratsim/mmu/detail/station.hpp"
#include "ratsim/mmu/policy.hpp"
#include "ratsim/mmu/request.hpp"
#include "ratsim/mmu/stats.hpp"

namespace ratsim {
namespace detail {
struct BatchAccess;
}  // namespace detail

struct HostOptions {
  /// How many requests may wait at one station before `submit` refuses.
  std::optional<std::uint32_t> input_queue = unlimited;
};

/// One GPU's Link MMU, exact to the cycle under docs/timing.md. The host owns time. A copy is a checkpoint.
template <MmuPolicy Policy = DefaultPolicy>
class LinkMMU {
 public:
  explicit LinkMMU(const Config& config = {}, const HostOptions& options = {})
      : shared_(detail::checked_table_total(config_in_force<Policy>(config), 1)),
        stations_(detail::checked_stations(config), detail::Station<Policy>(config)),
        last_fed_(stations_.size()),
        busy_(stations_.size()),
        queue_limit_(options.input_queue ? detail::checked_count("input_queue", *options.input_queue)
                                         : SIZE_MAX),
        checks_(config.isolation.check),
        guided_(config.prefetch.guide != GuideSource::none),
        followers_(config.prefetch.policy == detail::LeaderFollower::name) {
    if (!checks_ && !config.isolation.grants.empty()) {
      throw ConfigError("isolation.grants", "would change nothing, as isolation.check is false");
    }
    for (const Grant& given : config.isolation.grants) {
      try {
        permissions_.add(given);
      } catch (const InputError& error) {
        throw ConfigError("isolation.grants", error.what());
      }
    }
  }

  void map(const Mapping& mapping) { shared_.page_table().map(mapping); }
  /// In place of `map`: every NPA, in fragments of `mmu.fragment_size`.
  void map_all() { shared_.page_table().map_all(); }
  [[nodiscard]] const PageTable<typename Policy::Frames>& page_table() const { return shared_.page_table(); }

  // These three act in cycle `now()`, behind the requests that have arrived; see docs/mechanisms.md. Each
  // returns its shootdown's number, from 1, which is complete once `shootdowns_completed()` has reached that.

  std::uint64_t unmap(Npa npa, Bytes bytes, TenantId tenant = 0) {
    check_nothing_ahead();
    shared_.page_table().unmap(npa, bytes, tenant);
    return shoot_down({.tenant = tenant, .npa = npa, .bytes = bytes});
  }

  std::uint64_t remap(const Mapping& mapping) {
    check_nothing_ahead();
    shared_.page_table().remap(mapping);
    return shoot_down({.tenant = mapping.tenant, .npa = mapping.npa, .bytes = mapping.bytes});
  }

  std::uint64_t shoot_down(const Scope& scope = {}) {
    check_nothing_ahead();
    if (scope.bytes == 0_B) {
      throw InputError("a shootdown needs at least one byte");
    }
    shared_.invalidate(scope);
    for (StationId number = 0; number < stations_.size(); ++number) {
      stations_[number].shoot_down(scope, now_);
      wake(number);
    }
    return ++shootdowns_;
  }

  [[nodiscard]] std::uint64_t shootdowns_completed() const {
    return std::ranges::min(stations_ |
                            std::views::transform(&detail::Station<Policy>::shootdowns_completed));
  }

  /// Applies to every request that is not yet done.
  void grant(const Grant& given) {
    if (!checks_) {
      throw ConfigError("isolation.check", "is false, so a grant would change nothing");
    }
    permissions_.add(given);
  }

  /// Tells a station which pages to expect.
  void guide(StationId station, const std::vector<PageStream>& streams) {
    check_guided(station);
    stations_[station].guide(streams, now_, stats_);
    wake(station);
  }

  /// With `prefetch.guide` at `profile`, what the station has first touched since the last call.
  [[nodiscard]] std::vector<PageStream> take_profile(StationId station) {
    check_guided(station);
    return stations_[station].take_profile();
  }

  /// Offers a request that arrives at `now()` or later. Returns false, and changes nothing, if the
  /// station's input queue is full.
  [[nodiscard]] bool submit(const Request& request) {
    check_station(request.station);
    check(request, std::max({now_, last_fed_[request.station], run_ahead_to_}));
    if (stations_[request.station].queued() >= queue_limit_) {
      return false;
    }
    stations_[request.station].enqueue(request);
    last_submitted_ = std::max(last_submitted_, request.arrival);
    wake(request.station);
    return true;
  }

  /// Moves to `cycle` and returns what is done by then, in order of done cycle, acceptance and station.
  /// The span lasts until the next `advance` or `drain`. Requests may still arrive in `cycle` itself.
  std::span<const Completion> advance(Cycles cycle) {
    completions_.clear();
    advance_to<false>(cycle, collector());
    return sorted_completions();
  }

  /// Advances until nothing is in flight.
  std::span<const Completion> drain() {
    completions_.clear();
    drain(collector());
    return sorted_completions();
  }

  /// The first cycle to which advancing has any effect; empty when nothing is in flight.
  [[nodiscard]] std::optional<Cycles> next_event() const {
    return idle() ? std::nullopt : std::optional(next_event_);
  }

  [[nodiscard]] bool idle() const { return next_event_ >= detail::never<Cycles>; }
  [[nodiscard]] Cycles now() const { return now_; }
  /// The requests that a station has been given, and has not accepted before `now()`.
  [[nodiscard]] std::size_t queued(StationId station) const {
    check_station(station);
    return stations_[station].queued();
  }
  [[nodiscard]] const MmuStats& stats() const { return stats_; }

  // The batch calls are for a host that knows each station's arrivals in order. They give the same records,
  // but each goes to `sink` as soon as it is certain, which may be before its cycle. A station's records
  // come in order of done cycle and acceptance. The input queue has no limit, and `sink` must not call back.

  /// Takes requests, each arriving no earlier than `now()` and its station's previous one.
  template <CompletionSink Sink>
  void feed(std::span<const Request> requests, Sink&& sink) {
    while (!requests.empty()) {
      const std::span<const Request> run = checked_run(requests);
      const StationId number = run.front().station;
      detail::Station<Policy>& station = stations_[number];
      const std::size_t completed =
          station.queued() == 0 ? station.run_ahead(run, layout(), stats_, sink) : 0;
      if (completed < run.size()) {
        station.enqueue_in_order(run.subspan(completed));
        wake(number);
      }
      requests = requests.subspan(run.size());
    }
  }

  template <CompletionSink Sink>
  void advance(Cycles cycle, Sink&& sink) {
    run_ahead_to_ = last_submitted_;
    advance_to<true>(cycle, sink);
  }

  template <CompletionSink Sink>
  void drain(Sink&& sink) {
    Cycles last = now_;
    run<true>(detail::never<Cycles> - 1_cycles, [&](const Completion& completion) {
      last = std::max(last, completion.done);
      sink(completion);
    });
    // Prefetches and shootdowns may have gone on for longer.
    now_ = std::max(last, shared_.last_event());
    for (const detail::Station<Policy>& station : stations_) {
      now_ = std::max(now_, station.free_from());
    }
  }

 private:
  friend detail::BatchAccess;

  [[nodiscard]] const TableLayout& layout() const { return page_table().layout(); }

  void check_station(StationId station) const {
    if (station >= stations_.size()) [[unlikely]] {
      throw InputError(
          fmt::format("station {} does not exist; pod.stations is {}", station, stations_.size()));
    }
  }

  void check_guided(StationId station) const {
    check_station(station);
    if (!guided_) {
      throw ConfigError("prefetch.guide", "is none, so the stations take no guide");
    }
  }

  void check_nothing_ahead() const {
    if (stations_.front().may_run_ahead() && std::max(std::ranges::max(last_fed_), run_ahead_to_) > now_) {
      throw InputError(
          "the batch calls may have completed requests that arrive later; advance to the last of them before "
          "a shootdown");
    }
  }

  void check(const Request& request, Cycles earliest) const {
    if (request.arrival < earliest || request.arrival > Cycles(max_ticks) || !layout().contains(request.npa))
        [[unlikely]] {
      refuse(request, earliest);
    }
  }

  [[noreturn]] void refuse(const Request& request, Cycles earliest) const {
    layout().check(request.npa);
    throw InputError(fmt::format("a request arrives in cycle {}, but its station takes only cycles {} to {}",
                                 request.arrival.count(), earliest.count(), max_ticks));
  }

  /// The leading requests that share a station.
  [[nodiscard]] std::span<const Request> checked_run(std::span<const Request> requests) {
    check_station(requests.front().station);
    const StationId station = requests.front().station;
    Cycles earliest = std::max({now_, last_fed_[station], run_ahead_to_, stations_[station].last_queued()});
    std::size_t count = 0;
    for (; count < requests.size() && requests[count].station == station; ++count) {
      check(requests[count], earliest);
      earliest = requests[count].arrival;
    }
    last_fed_[station] = earliest;
    return requests.first(count);
  }

  void wake(StationId station) {
    busy_.insert(station);
    // `advance(t)` stops short of cycle t's acceptances, so they show in the next cycle.
    next_event_ = std::min(next_event_, stations_[station].next_accept() + 1_cycles);
  }

  [[nodiscard]] auto collector() {
    return [this](const Completion& completion) { completions_.push_back(completion); };
  }

  [[nodiscard]] std::span<const Completion> sorted_completions() {
    std::ranges::sort(completions_, {}, [](const Completion& completion) {
      return std::tuple(completion.done.count(), completion.accepted().count(), completion.request.station);
    });
    return completions_;
  }

  template <bool RunAhead, CompletionSink Sink>
  void advance_to(Cycles cycle, Sink&& sink) {
    if (cycle < now_ || cycle > Cycles(2 * max_ticks)) {
      throw InputError(fmt::format("cannot advance from cycle {} to cycle {}", now_.count(), cycle.count()));
    }
    if (cycle >= next_event_) {
      run<RunAhead>(cycle, sink);
    }
    now_ = cycle;
  }

  /// Runs every step of the cycles before `last`, and all but the acceptances of `last` itself.
  template <bool RunAhead, CompletionSink Sink>
  void run(Cycles last, Sink&& sink) {
    // A miss reaches the L2 only after the L1's latency, so for that long the two sides can run apart.
    const Cycles window = stations_.front().latency();
    for (Cycles start = first_activity(); start < last; start = first_activity()) {
      const Cycles end = std::min(start + window, last);
      run_shared(end - 1_cycles);
      busy_.for_each([&](StationId number) {
        run_station(number, end);
        if constexpr (RunAhead) {
          stations_[number].run_ahead_queued(layout(), stats_, sink);
        }
      });
    }
    run_shared(last);
    next_event_ = shared_.next_event();
    busy_.for_each([&](StationId number) {
      detail::Station<Policy>& station = stations_[number];
      station.take_answers(last, stats_);
      if (checks_) {
        deliver_checked(station, last, std::ref(sink));
      } else {
        station.deliver(last, stats_, sink);
      }
      next_event_ = std::min(
          {next_event_, station.next_accept() + 1_cycles, station.next_answer(), station.next_done()});
      if (station.idle()) {
        busy_.erase(number);
      }
    });
  }

  /// Apart from `run`, so that it is compiled once for all sinks.
  void run_station(StationId number, Cycles end) {
    stations_[number].run(end, layout(), stats_, [&](detail::Miss miss) {
      miss.station = number;
      shared_.queue(miss);
    });
  }

  [[gnu::noinline]] void run_shared(Cycles last) {
    shared_.run_through(last, stats_, answers_);
    for (detail::Answer& answer : answers_) {
      const StationId asker = answer.miss.station;
      stations_[asker].receive(answer);
      if (followers_ && answer.outcome == Outcome::walk && answer.translation &&
          answer.miss.cause == detail::Cause::demand) {
        answer.lookup_order |= detail::Answer::overheard;
        for (StationId follower = 0; follower < stations_.size(); ++follower) {
          if (follower != asker) {
            stations_[follower].receive(answer);
            busy_.insert(follower);
          }
        }
      }
    }
    answers_.clear();
  }

  [[gnu::noinline]] void deliver_checked(detail::Station<Policy>& station, Cycles last,
                                         const std::function<void(const Completion&)>& sink) {
    const auto check = [&](Completion completion) {
      if (!permissions_.allow(completion.request)) {
        ++stats_.denied;
        stats_.faults += completion.faulted() ? 0U : 1U;
        completion.denied = true;
        completion.spa.reset();
      }
      sink(completion);
    };
    station.deliver(last, stats_, check);
  }

  [[nodiscard]] Cycles first_activity() const {
    Cycles first = shared_.next_event();
    busy_.for_each([&](StationId number) {
      first = std::min({first, stations_[number].next_accept(), stations_[number].next_answer()});
    });
    return first;
  }

  detail::SharedLevelsOf<Policy> shared_;
  std::vector<detail::Station<Policy>> stations_;
  std::vector<Cycles> last_fed_;
  detail::IndexSet busy_;
  std::size_t queue_limit_;
  bool checks_;
  bool guided_;
  bool followers_;
  detail::Permissions permissions_;
  std::uint64_t shootdowns_ = 0;
  Cycles last_submitted_{};
  Cycles run_ahead_to_{};
  Cycles now_{};
  Cycles next_event_ = detail::never<Cycles>;
  MmuStats stats_;
  std::vector<Completion> completions_;
  std::vector<detail::Answer> answers_;
};

}  // namespace ratsim
