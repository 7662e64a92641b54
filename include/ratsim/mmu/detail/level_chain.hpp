#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "ratsim/core/detail/ring.hpp"
#include "ratsim/mmu/detail/any_level.hpp"

namespace ratsim::detail {

/// What lies above the first level.
class Stations {
 public:
  virtual void receive(const Fill& fill) = 0;
  virtual void receive(const PrefetchEnd& end) = 0;

 protected:
  ~Stations() = default;
};

/// Runs the levels below the L1s, and carries misses and fills between them. In a cycle the lowest goes
/// first.
class LevelChain {
 public:
  LevelChain(AnyPageTable page_table, std::vector<Cloned<AnyLevel>> levels)
      : page_table_(std::move(page_table)) {
    for (Cloned<AnyLevel>& level : levels) {
      links_.push_back({.level = std::move(level)});
    }
  }

  [[nodiscard]] AnyPageTable& page_table() { return page_table_; }
  [[nodiscard]] const AnyPageTable& page_table() const { return page_table_; }
  /// The last cycle in which anything happened here.
  [[nodiscard]] Cycles last_event() const { return now_; }
  [[nodiscard]] Cycles next_event() const { return links_[first_].next; }

  /// Every fill that is due before this has been given, if all cycles before `from` have been run.
  [[nodiscard]] Cycles fills_known(Cycles from) const {
    const Link& top = links_.front();
    return earlier(earlier(from + top.level->least_latency, next_below_top()), top.next_fill());
  }

  /// They are in order, and ready after every cycle that has been run.
  void request(std::span<const Miss> misses, Stations& stations) {
    if (!misses.empty()) {
      give(0, misses, stations);
      find_first();
    }
  }

  void run_through(Cycles last, Stations& stations) {
    for (; next_event() <= last; find_first()) {
      now_ = later(now_, next_event());
      run_level(first_, stations);
    }
  }

  /// A fill that is between two levels would bring an old frame back, so its miss is asked again.
  void invalidate(const Scope& scope) {
    for (std::size_t at = 0; at < links_.size(); ++at) {
      Link& link = links_[at];
      for (Ring<Fill> fills = std::exchange(link.fills, {}); !fills.empty(); fills.pop()) {
        const Fill& fill = fills.front();
        if (!fill.translation || !TlbEntry{*fill.translation, fill.miss.tenant}.in(scope)) {
          link.fills.push(fill);
        } else if (!fill.provisional) {
          links_[at + 1].hold(fill.miss.after(fill.due - fill.miss.ready));
        }
      }
      link.update(link.level->invalidate(scope));
    }
    find_first();
  }

  void forget_peaks() {
    for (const auto& [name, kind] : occupancies) {
      (stats_.occupancy.*kind).peak = 0;
    }
  }

  [[nodiscard]] MmuStats stats() const {
    MmuStats total = stats_;
    page_table_.report(total.counters);
    for (const Link& link : links_) {
      link.level->report(total.counters);
    }
    return total;
  }

 private:
  /// A level, and what is on its way to it.
  struct Link {
    Cloned<AnyLevel> level;
    Cycles own_next = never<Cycles>;
    Cycles next = never<Cycles>;
    Ring<Miss> misses{};
    Ring<Fill> fills{};

    [[nodiscard]] Cycles next_miss() const { return misses.empty() ? never<Cycles> : misses.front().ready; }
    [[nodiscard]] Cycles next_fill() const { return fills.empty() ? never<Cycles> : fills.front().due; }
    void update(Cycles own) {
      own_next = own;
      next = earlier(own, earlier(next_miss(), next_fill()));
    }
    void hold(const Miss& miss) {
      misses.insert_sorted(miss, [](const Miss& a, const Miss& b) { return a.ready < b.ready; });
      update(own_next);
    }
  };

  class Port final : public LevelPort {
   public:
    Port(LevelChain& chain, std::size_t at, Stations& stations)
        : chain_(&chain), stations_(&stations), at_(at) {}

    [[nodiscard]] Cycles now() const override { return chain_->now_; }
    [[nodiscard]] AnyPageTable& page_table() override { return chain_->page_table_; }
    [[nodiscard]] MmuStats& stats() override { return chain_->stats_; }
    void prefetch_ended(const PrefetchEnd& end) override { stations_->receive(end); }

    void pass(const Miss& miss) override {
      chain_->expect(at_, at_ + 1 < chain_->links_.size(),
                     "passed a miss on, but the last must answer them all");
      chain_->expect(at_, miss.ready >= now(),
                     "passed on a miss that was ready in the past; set its `ready` to `port.now()` or later");
      chain_->give(at_ + 1, std::span(&miss, 1), *stations_);
    }

    void answer(const Fill& fill) override {
      chain_->expect(at_, fill.due >= later(now(), fill.miss.ready), "gave a fill that was due in the past");
      chain_->expect(at_, fill.outcome > Outcome::l1_merge, "gave a fill with an outcome of the L1");
      chain_->expect(at_, !fill.translation || fill.translation->covers(fill.miss.npa),
                     "gave a translation that does not cover the miss");
      if (at_ == 0) {
        stations_->receive(fill);
        return;
      }
      Link& above = chain_->links_[at_ - 1];
      if (fill.due == now()) {
        Port port(*chain_, at_ - 1, *stations_);
        above.update(above.level->fill(fill, port));
      } else {
        above.fills.insert_sorted(fill, [](const Fill& a, const Fill& b) { return a.due < b.due; });
        above.update(above.own_next);
      }
    }

    [[nodiscard]] std::optional<Translation> look_aside(const Access& access) override {
      std::optional<Translation> found;
      for (std::size_t at = at_ + 1; at < chain_->links_.size() && !found; ++at) {
        if (AnyLevel& level = *chain_->links_[at].level; level.stands_beside) {
          Port port(*chain_, at, *stations_);
          found = level.look_aside(access, port);
        }
      }
      return found;
    }

    [[nodiscard]] std::optional<Cycles> look_aside_from(const Access& access) override {
      Cycles first = never<Cycles>;
      for (Link& link : std::span(chain_->links_).subspan(at_ + 1)) {
        first = earlier(first, link.level->look_aside_from(access).value_or(first));
      }
      return first < never<Cycles> ? std::optional(first) : std::nullopt;
    }

    [[nodiscard]] bool still_wanted(const Miss& miss) override {
      return std::ranges::all_of(std::span(chain_->links_).first(at_),
                                 [&](const Link& link) { return link.level->wants(miss); });
    }

    void walk_started(const Miss& miss, Cycles ends) override {
      for (std::size_t at = at_; at-- > 0;) {
        if (Link& link = chain_->links_[at]; link.level->hears_walks) {
          Port port(*chain_, at, *stations_);
          link.update(link.level->on_walk_started(miss, ends, port));
        }
      }
    }

   private:
    LevelChain* chain_;
    Stations* stations_;
    std::size_t at_;
  };

  void expect(std::size_t at, bool kept, const char* breach) const {
    if (!kept) [[unlikely]] {
      refuse(at, breach);
    }
  }

  [[noreturn, gnu::noinline]] void refuse(std::size_t at, const char* breach) const {
    throw InputError(fmt::format("level {} of {} below the L1s {}", at + 1, links_.size(), breach));
  }

  void find_first() {
    std::size_t first = 0;
    for (std::size_t at = 1; at < links_.size(); ++at) {
      first = links_[at].next <= links_[first].next ? at : first;
    }
    first_ = first;
  }

  [[nodiscard]] Cycles next_below_top() const {
    Cycles first = never<Cycles>;
    for (const Link& link : std::span(links_).subspan(1)) {
      first = earlier(first, link.next);
    }
    return first;
  }

  void give(std::size_t at, std::span<const Miss> misses, Stations& stations) {
    if (Link& link = links_[at]; link.level->early) {
      Port port(*this, at, stations);
      link.update(link.level->request(misses, port));
    } else {
      for (const Miss& miss : misses) {
        link.hold(miss);
      }
    }
  }

  void run_level(std::size_t at, Stations& stations) {
    Link& link = links_[at];
    Port port(*this, at, stations);
    while (link.next_fill() <= now_) {
      const Fill fill = link.fills.front();
      link.fills.pop();
      link.update(link.level->fill(fill, port));
    }
    while (link.next_miss() <= now_) {
      const Miss miss = link.misses.front();
      link.misses.pop();
      link.update(link.level->request(std::span(&miss, 1), port));
    }
    if (link.own_next <= now_) {
      link.update(link.level->step(port));
      expect(at, link.own_next > now_, "left work for the cycle of its step; `step` must do all that is due");
    }
  }

  AnyPageTable page_table_;
  std::vector<Link> links_;
  std::size_t first_ = 0;  // the link whose turn is next
  Cycles now_{};
  MmuStats stats_;
};

}  // namespace ratsim::detail
