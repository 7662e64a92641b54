// Runs a trace through the Link MMUs alone.
#pragma once

#include <algorithm>
#include <cstddef>
#include <deque>
#include <span>

#include "input.hpp"
#include "kernel.hpp"
#include "paper.hpp"
#include "report.hpp"
#include "request.hpp"
#include "shared_mmu.hpp"
#include "station.hpp"

namespace peer {

template <Kernel K>
class Replay final : public Process {
 public:
  explicit Replay(const Trace& trace) : rows_(trace.rows), module_(kernel_), alarm_(module_, *this) {
    for (std::size_t rank = 0; rank < trace.gpus; ++rank) {
      SharedMmu<K>& mmu = mmus_.emplace_back(kernel_, result_);
      for (std::size_t number = 0; number < Paper::stations; ++number) {
        stations_.emplace_back(kernel_, number, mmu, last_done_, result_);
      }
    }
    alarm_.set(0);
  }

  Result simulate() {
    kernel_.run();
    result_.time_ps = edge_of(last_done_.cycle);
    return result_;
  }

  // Rows are handed over ahead of their arrival, as a link would, so they need no events of their own.
  void run(Picoseconds now) override {
    for (; !rows_.empty() && edge_of(rows_.front().arrival) <= now + Paper::link_latency;
         rows_ = rows_.subspan(1)) {
      const TraceRow& row = rows_.front();
      stations_[row.destination * Paper::stations + row.station].station.receive(
          {.npa = row.npa, .source = row.source}, edge_of(row.arrival));
    }
    if (!rows_.empty()) {
      alarm_.set(edge_of(rows_.front().arrival - 1));
    }
  }

 private:
  struct LastDone {
    void add_hit(const Translated& hit) { cycle = std::max(cycle, hit.done); }
    void add_miss(const Translated& miss) { cycle = std::max(cycle, miss.done); }

    Cycle cycle = 0;
  };

  struct StationModule {
    StationModule(K& kernel, std::size_t number, SharedMmu<K>& mmu, LastDone& output, Result& result)
        : hardware(kernel), station(hardware, number, mmu, output, result) {}

    typename K::Module hardware;
    Station<K, LastDone> station;
  };

  K kernel_;
  Result result_;
  LastDone last_done_;
  std::span<const TraceRow> rows_;
  // Deques, because the parts refer to each other and must not move.
  std::deque<SharedMmu<K>> mmus_;
  std::deque<StationModule> stations_;
  typename K::Module module_;
  typename K::Alarm alarm_;
};

}  // namespace peer
