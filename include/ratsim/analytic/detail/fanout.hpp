#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <span>
#include <vector>

#include "ratsim/core/config.hpp"

namespace ratsim::detail::analytic {

/// The smallest part of the fabric that holds two GPUs.
enum class Locality : std::uint8_t { node, leaf, pod, site, world };

inline constexpr std::array localities = {Locality::node, Locality::leaf, Locality::pod, Locality::site,
                                          Locality::world};

template <std::regular Value>
class ByLocality {
 public:
  [[nodiscard]] Value& operator[](Locality where) { return values_[static_cast<std::size_t>(where)]; }
  [[nodiscard]] const Value& operator[](Locality where) const {
    return values_[static_cast<std::size_t>(where)];
  }
  friend bool operator==(const ByLocality&, const ByLocality&) = default;

 private:
  std::array<Value, localities.size()> values_{};
};

/// The transfers that one GPU starts together.
struct Fanout {
  ByLocality<GpuId> peers{};
  /// All the transfers, of any GPU, that leave this GPU's leaf, pod or site by its up port.
  ByLocality<GpuId> uplink_transfers{};

  [[nodiscard]] GpuId translated() const { return peers[Locality::leaf] + peers[Locality::pod]; }

  /// Its own transfers through the up port of its leaf, pod or site.
  [[nodiscard]] GpuId leaving(Locality tier) const {
    if (tier == Locality::leaf) {
      return peers[Locality::pod];
    }
    return peers[Locality::world] + (tier == Locality::pod ? peers[Locality::site] : 0);
  }

  friend bool operator==(const Fanout&, const Fanout&) = default;
};

/// Which node, leaf, pod and site each GPU is in.
class Placement {
 public:
  explicit Placement(const Config& config) {
    using enum Locality;
    gpus_[world] = max_gpus;
    gpus_[site] = config.scale_across.site_gpus.value_or(max_gpus);
    gpus_[pod] = config.scale_out.pod_gpus.value_or(max_gpus);
    gpus_[leaf] = config.spine.leaf_gpus.value_or(gpus_[pod]);
    gpus_[node] = config.pod.gpus_per_node;
  }

  [[nodiscard]] GpuId gpus_in(Locality part) const { return gpus_[part]; }

  [[nodiscard]] Locality between(GpuId a, GpuId b) const {
    // The last part holds every GPU, so it needs no test.
    return *std::find_if(localities.begin(), localities.end() - 1,
                         [&](Locality part) { return a / gpus_[part] == b / gpus_[part]; });
  }

  /// Those of the `sorted` GPUs that share a part with `gpu`, itself included.
  [[nodiscard]] std::span<const GpuId> neighbours(std::span<const GpuId> sorted, GpuId gpu,
                                                  Locality part) const {
    const GpuId first = gpu - gpu % gpus_[part];
    return {std::ranges::lower_bound(sorted, first), std::ranges::lower_bound(sorted, first + gpus_[part])};
  }

  /// `gpu` writes to every other of the `sorted` GPUs.
  [[nodiscard]] Fanout to_all(std::span<const GpuId> sorted, GpuId gpu) const {
    using enum Locality;
    const auto count = [&](std::span<const GpuId> among, Locality part) {
      return static_cast<GpuId>(neighbours(among, gpu, part).size());
    };
    Fanout fanout;
    const GpuId in_node = count(sorted, node);
    const GpuId in_pod = count(sorted, pod);
    const GpuId in_site = count(sorted, site);
    const std::span<const GpuId> in_leaf = neighbours(sorted, gpu, leaf);
    fanout.peers[node] = in_node - 1;
    fanout.peers[leaf] = static_cast<GpuId>(in_leaf.size()) - count(in_leaf, node);
    fanout.peers[pod] = in_pod - in_node - fanout.peers[leaf];
    fanout.peers[site] = in_site - in_pod;
    fanout.peers[world] = static_cast<GpuId>(sorted.size()) - in_site;
    return fanout;
  }

  /// Fills in `uplink_transfers`, given every GPU's peers.
  void share_uplinks(std::span<Fanout> fanouts) const {
    for (const Locality tier : {Locality::leaf, Locality::pod, Locality::site}) {
      for (std::size_t first = 0; first < fanouts.size(); first += gpus_[tier]) {
        const std::span<Fanout> part =
            fanouts.subspan(first, std::min<std::size_t>(gpus_[tier], fanouts.size() - first));
        GpuId total = 0;
        for (const Fanout& fanout : part) {
          total += fanout.leaving(tier);
        }
        for (Fanout& fanout : part) {
          fanout.uplink_transfers[tier] = fanout.leaving(tier) > 0 ? total : 0;
        }
      }
    }
  }

 private:
  ByLocality<GpuId> gpus_;
};

}  // namespace ratsim::detail::analytic
