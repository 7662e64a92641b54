// What the stations of a GPU share: the L2 TLB and the walkers, which are steps 1 to 4 of a cycle.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>

#include "kernel.hpp"
#include "lru_table.hpp"
#include "mshr_file.hpp"
#include "paper.hpp"
#include "queues.hpp"
#include "report.hpp"
#include "walkers.hpp"

namespace peer {

class L2Client {
 public:
  virtual ~L2Client() = default;
  virtual void answer(Page page, Cycle now) = 0;
};

template <Kernel K>
class SharedMmu final : public Process {
 public:
  SharedMmu(K& kernel, Result& result)
      : result_(result), walkers_(result), module_(kernel), alarm_(module_, *this) {}

  void miss(L2Client& client, std::size_t station, Page page, Cycle ready) {
    misses_.push({ready, station, &client, page});
    if (!waits_for_mshr_) {
      wake_at(ready);
    }
  }

  // The kernel runs simultaneous processes in any order, so whatever must follow step 4 calls this first.
  void catch_up(Cycle now) {
    if (next_activity_ > now) {
      return;
    }
    finish_walks(now);
    deliver_answers(now);
    walkers_.start_walks(now);
    look_up_misses(now);
    const Cycle next_answer = answers_.empty() ? never : answers_.top().due;
    const Cycle next_lookup = misses_.empty() || waits_for_mshr_ ? never : misses_.top().ready;
    next_activity_ = std::max(now + 1, std::min({walkers_.next_activity(), next_answer, next_lookup}));
  }

  void run(Picoseconds now) override {
    catch_up(cycle_at_or_after(now));
    if (next_activity_ != never) {
      alarm_.set(edge_of(next_activity_));
    }
  }

 private:
  struct Miss {
    Cycle ready;
    std::size_t station;
    L2Client* client;
    Page page;

    [[nodiscard]] std::pair<Cycle, std::size_t> order() const { return {ready, station}; }
  };

  struct Answer {
    Cycle due;
    std::uint64_t lookup_number;
    L2Client* client;
    Page page;

    [[nodiscard]] std::pair<Cycle, std::uint64_t> order() const { return {due, lookup_number}; }
  };

  void wake_at(Cycle cycle) {
    next_activity_ = std::min(next_activity_, cycle);
    alarm_.set(edge_of(next_activity_));
  }

  void finish_walks(Cycle now) {
    while (const std::optional<Page> page = walkers_.finish_walk(now)) {
      tlb_.fill(*page);
      for (Answer answer : mshrs_.close(*page)) {
        answer.due = std::max(answer.due, now);
        answers_.push(answer);
      }
      waits_for_mshr_ = false;
    }
  }

  void deliver_answers(Cycle now) {
    while (!answers_.empty() && answers_.top().due <= now) {
      answers_.top().client->answer(answers_.top().page, now);
      answers_.pop();
    }
  }

  void look_up_misses(Cycle now) {
    for (std::size_t port = 0; port < Paper::l2_ports; ++port) {
      if (waits_for_mshr_ || misses_.empty() || misses_.top().ready > now) {
        return;
      }
      waits_for_mshr_ = !try_lookup(misses_.top(), now);
      if (!waits_for_mshr_) {
        misses_.pop();
      }
    }
  }

  bool try_lookup(const Miss& head, Cycle now) {
    const Answer answer{now + Paper::l2_latency, lookups_++, head.client, head.page};
    if (tlb_.lookup(head.page)) {
      answers_.push(answer);
      ++result_.l2_hit;
    } else if (auto* const targets = mshrs_.find(head.page)) {
      targets->push_back(answer);
      ++result_.l2_merge;
    } else if (!mshrs_.full()) {
      mshrs_.open(head.page, answer);
      walkers_.enqueue(head.page, now + Paper::l2_latency);
      ++result_.walk;
    } else {
      return false;
    }
    return true;
  }

  Cycle next_activity_ = never;
  Result& result_;
  LruTable tlb_{Paper::l2_entries, Paper::l2_ways};
  MshrFile<Answer> mshrs_{Paper::l2_mshrs};
  Walkers walkers_;
  EarliestFirst<Miss> misses_;
  EarliestFirst<Answer> answers_;
  std::uint64_t lookups_ = 0;
  bool waits_for_mshr_ = false;
  typename K::Module module_;
  typename K::Alarm alarm_;
};

}  // namespace peer
