#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <span>
#include <vector>

#include "ratsim/core/detail/buffer.hpp"
#include "ratsim/core/detail/pool.hpp"
#include "ratsim/core/detail/time_sorter.hpp"
#include "ratsim/mmu/request.hpp"
#include "ratsim/sim/observer.hpp"

namespace ratsim::detail {

/// The engine finishes requests in an order of its own. This puts them in the order of a trace for an
/// observer, and numbers them by their rows in it.
class ArrivalOrder {
 public:
  void expect(Cycles arrival) { marks_.append() = {arrival, 0, no_slot}; }

  void add(const Completion& completion, GpuId destination) {
    const Request& request = completion.request;
    if (spare_.empty()) {
      spare_.push_back(static_cast<std::uint32_t>(records_.size()));
      records_.emplace_back();
    }
    prefetch_all<RequestRecord>(
        {&records_[spare_[spare_.size() - std::min<std::size_t>(spare_.size(), 8)]], 1});
    RequestRecord& record = records_[spare_.back()];
    record.completion = completion;
    record.destination = destination;
    marks_.append() = {request.arrival, destination << 16U | request.station, spare_.back()};
    spare_.pop_back();
    missing_ -= missing_ > 0 && request.arrival == held_up_at_ ? 1U : 0U;
  }

  void restart_rows() { rows_ = 0; }

  /// Every arrival before `known` must have been expected.
  void release(Cycles known, const BatchObserver& observer) {
    if (missing_ > 0) {
      return;
    }
    Mark* kept = marks_.items().data();
    for (const Mark mark : marks_.items()) {
      (mark.arrival < known ? sorter_.input().append() : *kept++) = mark;
    }
    marks_.end_at(kept);
    std::span<const Mark> left = sorter_.sorted();
    while (!left.empty() && missing_ == 0) {
      left = left.subspan(take_cycle(left));
      if (due_.size() >= batch || left.empty() || missing_ > 0) {
        hand_out(observer);
      }
    }
    marks_.append(left);
  }

 private:
  static constexpr std::size_t batch = 256;

  /// A request has one when it is expected, and another when it is done.
  struct Mark {
    Cycles arrival;
    std::uint32_t place;  // destination and station
    std::uint32_t record;
  };

  [[nodiscard]] static std::uint64_t arrival_tick(const Mark& mark) { return ticks(mark.arrival); }

  /// Makes the requests of the first cycle due if all are done, and returns how many marks that has used.
  std::size_t take_cycle(std::span<const Mark> marks) {
    const std::size_t first = due_.size();
    held_up_at_ = marks.front().arrival;
    std::size_t count = 0;
    for (; count < marks.size() && marks[count].arrival == held_up_at_; ++count) {
      if (marks[count].record != no_slot) {
        due_.append() = marks[count];
        prefetch_all<RequestRecord>({&records_[marks[count].record], 1});
      }
    }
    missing_ = count - 2 * (due_.size() - first);
    if (missing_ > 0) {
      due_.resize(first);
      return 0;
    }
    std::ranges::sort(due_.items().subspan(first), [this](const Mark& a, const Mark& b) {
      return a.place != b.place
                 ? a.place < b.place
                 : records_[a.record].completion.accepted() < records_[b.record].completion.accepted();
    });
    return count;
  }

  void hand_out(const BatchObserver& observer) {
    out_.resize(0);
    for (const Mark& mark : due_.items()) {
      (out_.append() = records_[mark.record]).completion.request.id = rows_++;
      spare_.push_back(mark.record);
    }
    due_.resize(0);
    if (!out_.empty()) {
      observer(out_.items());
    }
  }

  // In a deque, as growing a vector of a cold miss's backlog would copy it all.
  std::deque<RequestRecord> records_;
  std::vector<std::uint32_t> spare_;
  Buffer<Mark> marks_;
  TimeSorter<Mark, arrival_tick> sorter_;
  Buffer<Mark> due_;
  Buffer<RequestRecord> out_;
  /// The first cycle that is not out, and how many of its requests are not done.
  Cycles held_up_at_{};
  std::size_t missing_ = 0;
  std::uint64_t rows_ = 0;
};

}  // namespace ratsim::detail
