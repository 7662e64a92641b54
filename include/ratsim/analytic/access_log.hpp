#pragma once

#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include "ratsim/mmu/layout.hpp"
#include "ratsim/sim/arrival.hpp"

namespace ratsim {

/// Which requests share a table.
enum class TablePer : std::uint8_t { gpu, station };

/// The pages that each table is asked for, in order. It takes a trace's rows, or observes a run as
/// `std::ref(log)`. Belady's bound needs the future, so it keeps eight bytes for each request.
class AccessLog {
 public:
  using Tables = std::map<std::pair<GpuId, StationId>, std::vector<PageKey>>;

  explicit AccessLog(const Config& config = {}, TablePer per = TablePer::gpu)
      : config_(config), layout_(config), per_(per) {}

  void add(const Request& request, GpuId destination = 0) {
    layout_.check(request.npa);
    std::vector<PageKey>& pages = tables_[{destination, per_ == TablePer::station ? request.station : 0}];
    if (pages.size() == most_accesses) {
      throw InputError("one table can be compared over at most 2^31 requests");
    }
    pages.push_back(layout_.page_of(request.npa, request.tenant));
  }
  void add(const Arrival& arrival) { add(arrival.request, arrival.destination); }
  void operator()(const Completion& done, GpuId destination) { add(done.request, destination); }

  [[nodiscard]] const Config& config() const { return config_; }
  [[nodiscard]] const Tables& tables() const { return tables_; }

 private:
  static constexpr std::size_t most_accesses = std::size_t{1} << 31U;

  Config config_;
  TableLayout layout_;
  TablePer per_;
  Tables tables_;
};

}  // namespace ratsim
