#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "ratsim/core/detail/checks.hpp"
#include "ratsim/core/detail/ring.hpp"
#include "ratsim/mmu/detail/fences.hpp"
#include "ratsim/mmu/detail/hit_stream.hpp"
#include "ratsim/mmu/detail/outbox.hpp"
#include "ratsim/mmu/detail/prefetch_unit.hpp"
#include "ratsim/mmu/layout.hpp"
#include "ratsim/mmu/policy.hpp"

namespace ratsim::detail {

/// Whether anything but a station's own misses bears on its L1, or on what a hit there gives.
template <MmuPolicy Policy>
[[nodiscard]] bool needs_general_station(const Config& config) {
  const Config::Isolation& isolation = config.isolation;
  return running_prefetcher<Policy>(config) != NoPrefetch::name ||
         config.prefetch.guide != GuideSource::none || !config.mmu.large_pages.empty() ||
         config.mmu.coalesce != 1 || isolation.check || isolation.private_entries ||
         isolation.way_partitions != 1;
}

[[nodiscard]] inline Cycles l1_latency_of(const Config& config) {
  const Clock clock = checked_clock(config);
  const Cycles check = checked_cycles("isolation.check_latency", config.isolation.check_latency, clock);
  return checked_nonzero_cycles("l1.latency", config.l1.latency, clock) +
         (config.isolation.check ? check : Cycles{});
}

/// One station's input queue, L1 and MSHRs: steps 2 and 5 of a cycle. While no mechanism is on and no
/// shootdown is under way it is *plain*, and has a quicker step 5 that can also run ahead of the rest of the
/// MMU.
template <MmuPolicy Policy>
class Station {
 public:
  using Unit = PrefetchUnit<typename Policy::Prefetcher>;

  explicit Station(const Config& config)
      : latency_(l1_latency_of(config)),
        outbox_(latency_),
        mshrs_({.registers = checked_count("l1.mshrs", config.l1.mshrs),
                .targets = checked_count("l1.mshr_targets", config.l1.mshr_targets)}),
        l1_(l1_spec(config), config),
        fences_(checked_cycles("shootdown.latency", config.shootdown.latency, checked_clock(config))) {
    if (const Unit checked(config); needs_general_station<Policy>(config)) {
      unit_.push_back(checked);
      plain_ = false;
    }
  }

  [[nodiscard]] Cycles latency() const { return latency_; }
  [[nodiscard]] bool plain() const { return plain_; }
  [[nodiscard]] bool may_run_ahead() const { return unit_.empty(); }
  [[nodiscard]] std::size_t queued() const { return input_.size(); }
  [[nodiscard]] Cycles last_queued() const {
    return input_.empty() ? Cycles{} : input_[input_.size() - 1].arrival;
  }
  [[nodiscard]] Cycles free_from() const { return free_from_; }
  [[nodiscard]] std::uint64_t shootdowns_completed() const { return fences_.completed(); }

  [[nodiscard]] bool has_requests() const {
    return !input_.empty() || !outbox_.empty() ||
           mshrs_.size() > (unit_.empty() ? 0 : unit().ledger().pending());
  }
  [[nodiscard]] bool idle() const {
    return input_.empty() && mshrs_.empty() && outbox_.empty() &&
           (plain_ || (answers_.empty() && fences_.empty() && !wants_prefetch()));
  }

  void enqueue(const Request& request) {
    input_.insert_sorted(request, [](const Request& a, const Request& b) { return a.arrival < b.arrival; });
  }

  /// The requests are in order, and none arrives before one that is queued.
  void enqueue_in_order(std::span<const Request> requests) { input_.push(requests); }

  /// The station must be idle.
  void trim() {
    input_ = {};
    outbox_.trim();
    mshrs_.trim();
  }

  void receive(const Answer& answer) {
    answers_.insert_sorted(answer, [](const Answer& a, const Answer& b) { return a.before(b); });
  }

  void shoot_down(const Scope& scope, Cycles now) {
    std::size_t ahead = input_.size();
    while (ahead > 0 && input_[ahead - 1].arrival > now) {
      --ahead;
    }
    fences_.add(scope, now, ahead);
    plain_ = false;
  }

  /// The station must have a prefetch unit.
  void guide(const std::vector<PageStream>& streams, Cycles now, MmuStats& stats) {
    unit().guide(streams, stats.prefetches);
    free_from_ = later(free_from_, now);
  }
  [[nodiscard]] std::vector<PageStream> take_profile() { return unit().take_profile(); }

  [[nodiscard]] Cycles next_accept() const { return plain_ ? next_request() : next_in_general(); }
  [[nodiscard]] Cycles next_answer() const { return answers_.empty() ? never<Cycles> : answers_.front().due; }
  [[nodiscard]] Cycles next_done() const { return earlier(outbox_.next_done(), fences_.held_until()); }

  /// Runs the cycles before `end`. Every answer that is due in them must have been received.
  template <std::invocable<const Miss&> OnMiss>
  [[gnu::flatten]] void run(Cycles end, const TableLayout& layout, MmuStats& stats, OnMiss&& on_miss) {
    while (true) {
      const Cycles stop = earlier(end, next_answer());
      if (plain_) [[likely]] {
        for (Cycles now = next_request(); now < stop; now = next_request()) {
          accept_plain(now, layout, on_miss);
        }
      } else {
        run_in_general(stop, layout, stats, on_miss);
      }
      if (stop == end) {
        return;
      }
      take_answers(stop, stats);
    }
  }

  [[gnu::noinline]] void take_answers(Cycles last, MmuStats& stats) {
    for (; next_answer() <= last; answers_.pop()) {
      const Answer& answer = answers_.front();
      free_from_ = later(free_from_, answer.due);
      if (answer.lookup_order >= Answer::overheard) {
        unit().follow(answer.miss.station, answer.miss.query, stats.prefetches);
      } else {
        take(answer);
      }
    }
  }

  /// Hands out the completions that are done by `last`.
  template <CompletionSink Sink>
  void deliver(Cycles last, MmuStats& stats, Sink& sink) {
    outbox_.deliver(last, mshrs_, stats, sink);
    if (!plain_) {
      fences_.release(last);
      plain_ = unit_.empty() && fences_.empty();
    }
  }

  // For those who run steps 2 and 5 of a plain station in its place.
  [[nodiscard]] auto& plain_l1() { return l1_.plain(); }
  void resume_from(Cycles free_from) {
    if (free_from != free_from_) {
      free_from_ = after_request_ = free_from;
    }
  }

  /// The station must be plain, with no miss outstanding. Give the stream's end to `resume_from`.
  template <std::invocable<PageKey> LookUp>
  [[nodiscard]] HitStream<LookUp> begin_hits(LookUp look_up, const TableLayout& layout,
                                             MmuStats& stats) const {
    constexpr bool stock = std::same_as<typename Policy::L1Replacement, NamedReplacement>;
    return {look_up, stock, latency_, free_from_, layout, stats};
  }

  /// Completes the leading requests that hit, if nothing can change the L1, and returns how many they are.
  template <CompletionSink Sink>
  std::size_t run_ahead(std::span<const Request> requests, const TableLayout& layout, MmuStats& stats,
                        Sink& sink) {
    if (!plain_ || !mshrs_.empty()) {
      return 0;
    }
    HitStream hits = begin_hits([&l1 = l1_.plain()](PageKey page) { return l1.lookup(page); }, layout, stats);
    std::size_t count = 0;
    for (const Request& request : requests) {
      const Translation* found = hits.look_up(request.npa, request.tenant);
      if (found == nullptr) {
        break;
      }
      hits.accept(request.arrival);
      if (!outbox_.empty()) [[unlikely]] {
        outbox_.deliver(hits.done(), mshrs_, stats, sink);
      }
      sink(hit_record(request, hits.accepted(), latency_, found->apply(request.npa)));
      ++count;
    }
    resume_from(hits.end());
    return count;
  }

  /// The same for the requests in the input queue.
  template <CompletionSink Sink>
  void run_ahead_queued(const TableLayout& layout, MmuStats& stats, Sink& sink) {
    while (!input_.empty()) {
      const std::span<const Request> block = input_.front_block();
      const std::size_t count = run_ahead(block, layout, stats, sink);
      input_.pop(count);
      if (count < block.size()) {
        return;
      }
    }
  }

 private:
  [[nodiscard]] Unit& unit() { return unit_.front(); }
  [[nodiscard]] const Unit& unit() const { return unit_.front(); }
  [[nodiscard]] bool wants_prefetch() const { return !unit_.empty() && !unit().empty(); }

  [[nodiscard]] Cycles next_request() const {
    return input_.empty() || stalled_ ? never<Cycles> : later(free_from_, input_.front().arrival);
  }

  [[nodiscard, gnu::noinline]] Cycles next_in_general() const {
    if (!fences_.at_head()) {
      return wants_prefetch() ? free_from_ : next_request();
    }
    const Cycles all_done = later(after_request_ - 1_cycles + latency_, outbox_.drained_by());
    return mshrs_.empty() ? std::max({free_from_, fences_.head_arrival(), all_done}) : never<Cycles>;
  }

  [[nodiscard]] Miss miss_for(const Query& query, Cycles now, const TableLayout& layout, Cause cause) const {
    return {.ready = now + latency_,
            .query = {layout.start_of_page(query.npa), query.tenant, query.source},
            .cause = cause};
  }

  void take(const Answer& answer) {
    const Query& query = answer.miss.query;
    const PageKey key = l1_.mshr_key(query);
    const auto filled =
        answer.translation ? std::optional(l1_.fill(query, *answer.translation)) : std::nullopt;
    if (!unit_.empty()) {
      unit().ledger().on_answer(key, filled);
      if (answer.miss.cause == Cause::demand && answer.outcome == Outcome::l2_hit) {
        unit().ledger().raise_all_trust();
      }
    }
    outbox_.add_answered(answer, mshrs_.release(key), mshrs_);
    stalled_ = false;
  }

  void leave_queue(Cycles now) {
    input_.pop();
    free_from_ = after_request_ = now + 1_cycles;
  }

  template <std::invocable<const Miss&> OnMiss>
  void accept_plain(Cycles now, const TableLayout& layout, OnMiss& on_miss) {
    const Request& request = input_.front();
    const PageKey page = layout.page_of(request.npa, request.tenant);
    if (const Translation* found = l1_.plain().lookup(page)) {
      outbox_.add_hit({request, now}, found->apply(request.npa));
    } else if (const MshrResult result = mshrs_.hold(page, {request, now}); result == MshrResult::opened) {
      on_miss(miss_for({request.npa, request.tenant, request.source}, now, layout, Cause::demand));
    } else if (result != MshrResult::merged) {
      stalled_ = true;
      return;
    }
    leave_queue(now);
  }

  template <std::invocable<const Miss&> OnMiss>
  [[gnu::noinline]] void run_in_general(Cycles end, const TableLayout& layout, MmuStats& stats,
                                        OnMiss& on_miss) {
    for (Cycles now = next_in_general(); now < end; now = next_in_general()) {
      std::optional<Miss> miss;
      if (fences_.at_head()) {
        accept_shootdown(now);
      } else if (next_request() <= now) {
        miss = accept_request(now, layout, stats.prefetches);
      } else {
        miss = take_prefetch(now, layout, stats.prefetches);
      }
      if (miss) {
        on_miss(*miss);
      }
    }
  }

  void accept_shootdown(Cycles now) {
    l1_.invalidate(fences_.accept(now), [this](PageKey key) {
      if (!unit_.empty()) {
        unit().ledger().on_drop(key);
      }
    });
    free_from_ = fences_.held_until();
  }

  std::optional<Miss> accept_request(Cycles now, const TableLayout& layout, PrefetchStats& stats) {
    const Request request = input_.front();
    const Query query{request.npa, request.tenant, request.source};
    bool opened = false;
    bool used_prefetch = false;
    if (const std::optional<Cached> found = l1_.lookup(query)) {
      outbox_.add_hit({request, now}, found->translation.apply(request.npa));
      used_prefetch = !unit_.empty() && unit().ledger().on_hit(found->key, stats);
    } else {
      const MshrResult result = mshrs_.hold(l1_.mshr_key(query), {request, now});
      opened = result == MshrResult::opened;
      stalled_ = !opened && result != MshrResult::merged;
      if (stalled_) {
        free_from_ = now;
        return std::nullopt;
      }
      used_prefetch = !unit_.empty() && unit().ledger().on_miss(query, l1_, stats);
    }
    if (!unit_.empty() && (opened || used_prefetch)) {
      unit().on_first_touch(query, stats);
    }
    fences_.count_request();
    leave_queue(now);
    return opened ? std::optional(miss_for(query, now, layout, Cause::demand)) : std::nullopt;
  }

  std::optional<Miss> take_prefetch(Cycles now, const TableLayout& layout, PrefetchStats& stats) {
    const auto [query, level, leader] = unit().take();
    const PageKey key = l1_.mshr_key(query);
    free_from_ = now + 1_cycles;
    if (l1_.peek(query) || mshrs_.contains(key)) {
      ++stats.redundant;
      return std::nullopt;
    }
    if (level == TlbName::l2) {
      return miss_for(query, now, layout, Cause::l2_prefetch);
    }
    if (mshrs_.hold(key, {}) != MshrResult::opened) {
      ++stats.dropped;
      return std::nullopt;
    }
    unit().ledger().issue(key, leader, stats);
    return miss_for(query, now, layout, Cause::l1_prefetch);
  }

  Cycles latency_;
  Cycles free_from_{};
  /// The cycle after the last in which a request was accepted; long ago at first.
  Cycles after_request_{-max_ticks};
  // The head of the input queue found no room in the MSHRs, and only an answer can change that.
  bool stalled_ = false;
  bool plain_ = true;
  Ring<Request> input_;
  Outbox outbox_;
  Mshr<Accepted> mshrs_;
  Ring<Answer> answers_;
  TlbLevel<typename Policy::L1Replacement, typename Policy::L1Index> l1_;
  Fences fences_;
  std::vector<Unit> unit_;  // one or none: it is large, and a pod has thousands of stations
};

}  // namespace ratsim::detail
