#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "ratsim/fabric/clos.hpp"
#include "ratsim/fabric/credits.hpp"
#include "ratsim/workload/demand.hpp"
#include "ratsim/workload/workload.hpp"

namespace ratsim::detail {

/// Adds up how long transfers keep each port, tag and credit of a pod busy.
class ResourceLoads {
 public:
  ResourceLoads(const Config& config, GpuId gpus)
      : config_(config),
        clos_(config, gpus),
        gpus_(gpus),
        scale_up_(std::size_t{gpus} * (clos_.router().planes() + 1)),
        side_(side_links.size() * gpus),
        issued_(gpus),
        copied_(gpus) {}

  [[nodiscard]] double requests() const { return requests_; }

  /// Returns the round trip of its first request, in nanoseconds.
  double add(const Transfer& moved) {
    if (!moved.leaves_gpu()) {
      copied_[moved.source] += static_cast<double>(moved.bytes.count());
      return 0;
    }
    double round_trip = 0;
    for (const Piece& piece :
         clos_.route(moved.source, moved.destination, moved.op, moved.bytes, moved.via)) {
      if (piece.bytes > 0_B) {
        round_trip = std::max(round_trip, add(moved, piece));
      }
    }
    return round_trip;
  }

  [[nodiscard]] std::map<Resource, double> busy_ns() const {
    std::map<Resource, double> busy;
    const auto raise = [&busy](Resource resource, double time) {
      busy[resource] = std::max(busy[resource], time);
    };
    const Router& router = clos_.router();
    const Path& path = clos_.planes().front().path;
    const double credit_loop = credit_loop_requests(config_) * to_nanoseconds(path.full_hold());
    for (GpuId gpu = 0; gpu < gpus_; ++gpu) {
      for (StationId plane = 0; plane < router.planes(); ++plane) {
        Load load = scale_up_[place(gpu, plane)];
        load.add(scale_up_[place(gpu, router.planes())], 1.0 / router.planes());
        raise(Resource::links, std::max(load.out, load.in));
        raise(Resource::tags, load.tagged / static_cast<double>(path.tags));
        raise(Resource::credits, path.credits ? load.received * credit_loop / *path.credits : 0);
        raise(Resource::mmu_clock,
              load.received * config_.pod.station_ports * Clock(config_.mmu.clock).nanoseconds_per_cycle());
      }
      for (const Link link : side_links) {
        constexpr std::array resources = {Resource::node_link, Resource::network_link, Resource::host_link};
        const Load& load = side_[side_place(link, gpu)];
        raise(resources.at(static_cast<std::size_t>(link) - 1), std::max(load.out, load.in));
        raise(Resource::tags, load.tagged / static_cast<double>(path_of(link).tags));
      }
      raise(Resource::issue_port, time_at(issued_[gpu], config_.gpu.issue_bandwidth));
      raise(Resource::copy_engine, time_at(copied_[gpu], config_.gpu.copy_bandwidth));
    }
    for (const auto& [group, load] : uplinks_) {
      raise(group.first, std::max(load.out, load.in));
    }
    return busy;
  }

 private:
  /// Of one GPU's port, or of a group's. All but the last are nanoseconds.
  struct Load {
    double out = 0;
    double in = 0;
    double tagged = 0;
    double received = 0;

    void add(const Load& other, double share) {
      *this = {out + share * other.out, in + share * other.in, tagged + share * other.tagged,
               received + share * other.received};
    }
  };

  [[nodiscard]] static double time_at(double bytes, std::optional<BitsPerSecond> rate) {
    return rate ? 8e9 * bytes / static_cast<double>(rate->count()) : 0;
  }

  /// The place after a GPU's planes is for what they all share evenly.
  [[nodiscard]] std::size_t place(GpuId gpu, StationId plane) const {
    return std::size_t{gpu} * (clos_.router().planes() + 1) + plane;
  }
  [[nodiscard]] std::size_t side_place(Link link, GpuId gpu) const {
    return (static_cast<std::size_t>(link) - 1) * gpus_ + gpu;
  }
  [[nodiscard]] const Path& path_of(Link link) const { return clos_.planes()[clos_.plane_of(link)].path; }

  double add(const Transfer& moved, const Piece& piece) {
    const Path& path = path_of(piece.link);
    const Npa start = moved.npa + piece.offset;
    const std::uint64_t count =
        ((start - Npa{}) % path.request_size + piece.bytes + path.request_size - 1_B) / path.request_size;
    const auto requests = static_cast<double>(count);
    const auto holding = [&](Op op) {
      return to_nanoseconds(path.hold(PacketHeader(0, 0, op, 0).with_bytes(piece.bytes / count)));
    };
    const double there = requests * holding(moved.op);
    const double back = moved.op == Op::load || moved.op == Op::atomic ? requests * holding(Op::store) : 0;
    const Picoseconds tiers =
        clos_.planes()[clos_.plane_of(piece.link)].tiers.latency(moved.source, moved.destination);
    const double round_trip =
        2 * (there + back) / requests +
        to_nanoseconds(path.local + path.wire() + path.to_memory + path.acknowledgement + 2 * tiers);
    const Load at_source =
        moved.via == Via::multicast_copy ? Load() : Load{there, back, requests * round_trip};
    const Load at_destination{back, there, 0, requests};
    requests_ += requests;
    issued_[moved.source] += moved.via == Via::multicast_copy ? 0 : static_cast<double>(piece.bytes.count());
    if (piece.link == Link::scale_up) {
      const StationId planes = clos_.router().planes();
      const auto [first, used] =
          clos_.router().planes_of(moved.source, moved.routed_to(), start, start + piece.bytes);
      const StationId listed = used == planes ? 1 : used;
      for (StationId at = 0; at < listed; ++at) {
        const StationId plane = used == planes ? planes : (first + at) % planes;
        scale_up_[place(moved.source, plane)].add(at_source, 1.0 / listed);
        scale_up_[place(moved.destination, plane)].add(at_destination, 1.0 / listed);
      }
      cross(Resource::spine, config_.spine.leaf_gpus, config_.spine.oversubscription.value() / planes, moved,
            at_source);
    } else {
      side_[side_place(piece.link, moved.source)].add(at_source, 1);
      side_[side_place(piece.link, moved.destination)].add(at_destination, 1);
      cross(Resource::pod_uplink, config_.scale_out.pod_gpus, config_.scale_out.oversubscription.value(),
            moved, at_source);
      cross(Resource::site_uplink, config_.scale_across.site_gpus,
            config_.scale_across.oversubscription.value(), moved, at_source);
    }
    return round_trip;
  }

  void cross(Resource tier, std::optional<GpuId> group, double slowness, const Transfer& moved,
             const Load& sent) {
    if (group && moved.source / *group != moved.destination / *group) {
      uplinks_[{tier, moved.source / *group}].add(sent, slowness / *group);
      uplinks_[{tier, moved.destination / *group}].add({sent.in, sent.out}, slowness / *group);
    }
  }

  Config config_;
  Clos clos_;
  GpuId gpus_;
  std::vector<Load> scale_up_;
  std::vector<Load> side_;
  std::map<std::pair<Resource, GpuId>, Load> uplinks_;
  std::vector<double> issued_;  // bytes
  std::vector<double> copied_;
  double requests_ = 0;
};

}  // namespace ratsim::detail
