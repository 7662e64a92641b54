// The receiving side of a station: its input queue, L1 TLB and MSHRs, which are step 5 of a cycle.
// It leaves out `mmu.ordering`, which holds back no request in any case that is compared.
#pragma once

#include <algorithm>
#include <cstddef>

#include "kernel.hpp"
#include "lru_table.hpp"
#include "mshr_file.hpp"
#include "paper.hpp"
#include "queues.hpp"
#include "report.hpp"
#include "request.hpp"
#include "shared_mmu.hpp"

namespace peer {

// Takes requests ahead of their done cycle. Those given to `add_hit` come in order of that cycle.
template <typename T>
concept TranslationOutput = requires(T output, const Translated translated) {
  output.add_hit(translated);
  output.add_miss(translated);
};

template <Kernel K, TranslationOutput Output>
class Station final : public Process, public Receiver, public L2Client {
 public:
  Station(typename K::Module& owner, std::size_t number, SharedMmu<K>& mmu, Output& output, Result& result)
      : number_(number), mmu_(mmu), output_(output), result_(result), alarm_(owner, *this) {}

  void receive(const Request& request, Picoseconds arrival) override {
    const bool was_idle = input_.empty();
    input_.push({cycle_at_or_after(arrival), request});
    if (was_idle) {
      set_alarm();
    }
  }

  void answer(Page page, Cycle now) override {
    tlb_.fill(page);
    Cycle drain_slot = now;
    for (const Held& held : mshrs_.close(page)) {
      const Cycle done = std::max(drain_slot++, held.accepted + Paper::l1_latency);
      result_.translation_cycles += done - held.arrival;
      output_.add_miss({done, held.accepted, held.request});
    }
    if (waits_for_answer_) {
      waits_for_answer_ = false;
      alarm_.set(edge_of(now));
    }
  }

  void run(Picoseconds now) override {
    const Cycle cycle = cycle_at_or_after(now);
    mmu_.catch_up(cycle);
    if (next_try() <= cycle) {
      // Only an answer can end a wait, so the station sleeps until one comes.
      waits_for_answer_ = !try_accept(input_.front(), cycle);
      if (!waits_for_answer_) {
        input_.pop();
        next_free_cycle_ = cycle + 1;
        ++result_.requests;
      }
    }
    set_alarm();
  }

 private:
  struct Queued {
    Cycle arrival;
    Request request;
  };

  struct Held {
    Cycle arrival;
    Cycle accepted;
    Request request;
  };

  [[nodiscard]] Cycle next_try() const {
    return input_.empty() || waits_for_answer_ ? never : std::max(input_.front().arrival, next_free_cycle_);
  }

  void set_alarm() {
    if (const Cycle cycle = next_try(); cycle != never) {
      alarm_.set(edge_of(cycle));
    }
  }

  bool try_accept(const Queued& head, Cycle now) {
    const Page page = head.request.page();
    const Cycle looked_up = now + Paper::l1_latency;
    if (tlb_.lookup(page)) {
      result_.translation_cycles += looked_up - head.arrival;
      output_.add_hit({looked_up, now, head.request});
      ++result_.l1_hit;
      return true;
    }
    const Held held{head.arrival, now, head.request};
    if (auto* const targets = mshrs_.find(page)) {
      if (targets->size() == Paper::l1_mshr_targets) {
        return false;
      }
      targets->push_back(held);
      ++result_.l1_merge;
      return true;
    }
    if (mshrs_.full()) {
      return false;
    }
    mshrs_.open(page, held);
    mmu_.miss(*this, number_, page, looked_up);
    return true;
  }

  std::size_t number_;
  SharedMmu<K>& mmu_;
  Output& output_;
  Result& result_;
  Fifo<Queued> input_;
  Cycle next_free_cycle_ = 0;
  bool waits_for_answer_ = false;
  LruTable tlb_{Paper::l1_entries, Paper::l1_ways};
  MshrFile<Held> mshrs_{Paper::l1_mshrs};
  typename K::Alarm alarm_;
};

}  // namespace peer
