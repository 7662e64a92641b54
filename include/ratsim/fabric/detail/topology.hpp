#pragma once

#include <fmt/format.h>

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "ratsim/core/config.hpp"
#include "ratsim/core/detail/checks.hpp"
#include "ratsim/fabric/router.hpp"

namespace ratsim::detail {

/// The kinds of path. The last three are not translated, and are numbered after the planes in this order.
enum class Link : std::uint8_t { scale_up, node, network, host };

inline constexpr std::array<Link, 3> side_links = {Link::node, Link::network, Link::host};

/// The part of a transfer that takes one path.
struct Piece {
  Link link = Link::scale_up;
  Bytes offset{};
  Bytes bytes{};
};

/// Which paths join two GPUs.
class Topology {
 public:
  explicit Topology(const Config& config)
      : router_(config),
        pod_gpus_(checked_count("scale_out.pod_gpus", config.scale_out.pod_gpus.value_or(max_count))),
        leaf_gpus_(config.spine.leaf_gpus.value_or(max_count)),
        host_share_(checked_ratio("multipath.host_share", config.multipath.host_share, Ratio(0), Ratio(1))),
        network_share_(
            checked_ratio("multipath.network_share", config.multipath.network_share, Ratio(0), Ratio(1))),
        least_split_(host_share_ == Ratio() && network_share_ == Ratio() ? Bytes(UINT64_MAX)
                                                                         : config.multipath.least_size) {
    if (host_share_.millionths() + network_share_.millionths() > Ratio::one) {
      throw ConfigError("multipath.host_share", "and multipath.network_share add up to more than 1");
    }
    check_nested("scale_out.pod_gpus", config.scale_out.pod_gpus, "pod.gpus_per_node",
                 config.pod.gpus_per_node);
    check_nested("scale_out.pod_gpus", config.scale_out.pod_gpus, "spine.leaf_gpus",
                 config.spine.leaf_gpus.value_or(1));
    if (config.scale_across.site_gpus && !config.scale_out.pod_gpus) {
      throw ConfigError("scale_across.site_gpus", "needs scale_out.pod_gpus, as a site is made of pods");
    }
    check_nested("scale_across.site_gpus", config.scale_across.site_gpus, "scale_out.pod_gpus", pod_gpus_);
  }

  [[nodiscard]] const Router& router() const { return router_; }

  /// The number of a side link, or of the first scale-up plane.
  [[nodiscard]] StationId plane_of(Link link) const {
    return link == Link::scale_up ? 0 : router_.planes() + static_cast<StationId>(link) - 1;
  }

  /// The usual one, for different GPUs.
  [[nodiscard]] Link link_between(GpuId a, GpuId b) const {
    if (router_.same_node(a, b)) {
      return Link::node;
    }
    return a / pod_gpus_ == b / pod_gpus_ ? Link::scale_up : Link::network;
  }

  /// Throws InputError if no such way joins them.
  void check(GpuId a, GpuId b, Via via) const {
    if (via >= Via::multicast && (a / leaf_gpus_ != b / leaf_gpus_ || a / pod_gpus_ != b / pod_gpus_)) {
      throw InputError(fmt::format(
          "a multicast stays under one switch, but GPUs {} and {} are in two {}", a, b,
          a / pod_gpus_ != b / pod_gpus_ ? "pods (scale_out.pod_gpus)" : "leaves (spine.leaf_gpus)"));
    }
    if (via == Via::pod && a / pod_gpus_ != b / pod_gpus_) {
      throw InputError(
          fmt::format("NCCL is modelled within one pod, but GPUs {} and {} of one group are in two "
                      "(scale_out.pod_gpus is {}); use the algorithm hierarchical",
                      a, b, pod_gpus_));
    }
  }

  /// The usual path's piece comes first. Any may be empty.
  [[nodiscard]] std::array<Piece, 3> pieces(GpuId source, GpuId destination, Op op, Bytes bytes,
                                            Via via = Via::any) const {
    if (via != Via::any) {
      check(source, destination, via);
    }
    if (via >= Via::multicast) {
      return {{{Link::scale_up, 0_B, bytes}}};
    }
    const Link usual = link_between(source, destination);
    if (bytes < least_split_ || usual == Link::network || (op != Op::store && op != Op::load)) {
      return {{{usual, 0_B, bytes}}};
    }
    const Bytes request = router_.request_size();
    const Bytes host = request * (bytes * host_share_ / request);
    const Bytes network = request * (bytes * network_share_ / request);
    return {{{usual, 0_B, bytes - host - network},
             {Link::host, bytes - host - network, host},
             {Link::network, bytes - network, network}}};
  }

 private:
  static void check_nested(std::string_view key, std::optional<GpuId> outer, std::string_view inner_key,
                           GpuId inner) {
    checked_count(inner_key, inner);
    if (outer && checked_count(key, *outer) % inner != 0) {
      throw ConfigError(key,
                        fmt::format("{} is not a multiple of {}, which is {}", *outer, inner_key, inner));
    }
  }

  Router router_;
  GpuId pod_gpus_;
  GpuId leaf_gpus_;
  Ratio host_share_;
  Ratio network_share_;
  Bytes least_split_;
};

}  // namespace ratsim::detail
