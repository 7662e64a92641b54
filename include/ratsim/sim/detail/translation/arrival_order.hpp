#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <tuple>
#include <vector>

#include "ratsim/mmu/request.hpp"
#include "ratsim/sim/observer.hpp"

namespace ratsim::detail {

/// The engine finishes requests in an order of its own. This puts them in the order of a trace for an
/// observer, and numbers them by their rows in it.
class ArrivalOrder {
 public:
  void expect(Cycles arrival) { ++cycles_[arrival].expected; }

  void add(const RequestRecord& record) {
    cycles_[record.completion.request.arrival].records.push_back(record);
  }

  /// Every arrival before `known` must have been expected.
  void release(Cycles known, const BatchObserver& observer) {
    for (auto first = cycles_.begin(); first != cycles_.end() && first->first < known;
         first = cycles_.erase(first)) {
      auto& [expected, records] = first->second;
      if (records.size() < expected) {
        return;
      }
      std::ranges::sort(records, {}, [](const RequestRecord& record) {
        return std::tuple(record.destination, record.completion.request.station,
                          record.completion.accepted().count());
      });
      for (RequestRecord& record : records) {
        record.completion.request.id = rows_++;
      }
      observer(records);
    }
  }

 private:
  struct Cycle {
    std::size_t expected = 0;
    std::vector<RequestRecord> records;
  };

  std::map<Cycles, Cycle> cycles_;
  std::uint64_t rows_ = 0;
};

}  // namespace ratsim::detail
