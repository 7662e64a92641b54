// Wires the parts into a pod and runs a table of steps on it.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>

#include "fabric_port.hpp"
#include "input.hpp"
#include "kernel.hpp"
#include "merging_port.hpp"
#include "paper.hpp"
#include "report.hpp"
#include "return_path.hpp"
#include "scheduler.hpp"
#include "sender.hpp"
#include "shared_mmu.hpp"
#include "station.hpp"

namespace peer {

template <Kernel K>
class Pod final : public Network {
 public:
  explicit Pod(const StepTable& table)
      : gpus_(table.gpus), credits_(table.credits), scheduler_(kernel_, table, *this) {
    for (std::size_t rank = 0; rank < gpus_; ++rank) {
      add_gpu(static_cast<Rank>(rank));
    }
  }

  Result simulate() {
    kernel_.run();
    result_.time_ps = scheduler_.last_completion();
    for (const Plane<K>& plane : switch_planes_) {
      result_.round_trip_ps += plane.round_trip_sum;
    }
    return result_;
  }

  void send(StepNumber number, const Step& store) override {
    const Address end = store.npa + store.bytes;
    const auto distance = static_cast<Rank>((gpus_ + store.destination - store.source) % gpus_);
    if (store.source / Paper::gpus_per_node == store.destination / Paper::gpus_per_node) {
      node_links_[store.source].sender.start(
          {&node_links_[store.destination].incoming_port, store.npa, end, number, distance});
      return;
    }
    // Each of the first regions begins the share of another station.
    const Address first = store.npa / Paper::request_size;
    const std::uint64_t shares = std::min<std::uint64_t>(regions_of(store.npa, store.bytes), Paper::stations);
    for (Address region = first; region < first + shares; ++region) {
      const std::size_t station = region % Paper::stations;
      const Address begin = std::max(store.npa, region * Paper::request_size);
      link_of(store.source, station)
          .sender.start({&link_of(store.destination, station).switch_port, begin, end, number, distance});
    }
  }

 private:
  struct StationLink {
    static constexpr LinkKind kind{Paper::stations, Paper::tags, Paper::link_bandwidth,
                                   Paper::link_latency + Paper::switch_latency};

    StationLink(Pod& pod, Rank rank, std::size_t number, SharedMmu<K>& mmu)
        : hardware(pod.kernel_),
          sender(hardware, kind, rank),
          return_path(hardware, pod.switch_planes_[number], pod.scheduler_,
                      2 * Paper::link_latency + Paper::switch_latency),
          fabric_port(hardware, mmu, return_path, switch_port),
          station(hardware, number, mmu, fabric_port, pod.result_),
          switch_port(hardware, kind.rate, Paper::link_latency, pod.credits_, station) {
      pod.switch_planes_[number].senders_by_rank.push_back(&sender);
    }

    typename K::Module hardware;
    Sender<K> sender;
    ReturnPath<K> return_path;
    FabricPort<K> fabric_port;
    Station<K, FabricPort<K>> station;
    MergingPort<K> switch_port;
  };

  struct NodeLink {
    static constexpr LinkKind kind{1, Paper::stations* Paper::tags, Paper::node_bandwidth,
                                   Paper::node_latency};

    NodeLink(Pod& pod, Rank rank)
        : hardware(pod.kernel_),
          sender(hardware, kind, rank),
          return_path(hardware, pod.node_plane_, pod.scheduler_, Paper::node_latency),
          incoming_port(hardware, kind.rate, Paper::fabric_latency, unlimited, return_path) {
      pod.node_plane_.senders_by_rank.push_back(&sender);
    }

    typename K::Module hardware;
    Sender<K> sender;
    ReturnPath<K> return_path;
    MergingPort<K> incoming_port;
  };

  void add_gpu(Rank rank) {
    SharedMmu<K>& mmu = mmus_.emplace_back(kernel_, result_);
    for (std::size_t number = 0; number < Paper::stations; ++number) {
      station_links_.emplace_back(*this, rank, number, mmu);
    }
    node_links_.emplace_back(*this, rank);
  }

  StationLink& link_of(std::size_t rank, std::size_t number) {
    return station_links_[rank * Paper::stations + number];
  }

  std::size_t gpus_;
  std::uint64_t credits_;
  K kernel_;
  Result result_;
  Scheduler<K> scheduler_;
  std::array<Plane<K>, Paper::stations> switch_planes_;
  Plane<K> node_plane_;
  // Deques, because the parts refer to each other and must not move.
  std::deque<SharedMmu<K>> mmus_;
  std::deque<StationLink> station_links_;
  std::deque<NodeLink> node_links_;
};

}  // namespace peer
