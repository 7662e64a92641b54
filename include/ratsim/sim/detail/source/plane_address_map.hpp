#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include "ratsim/core/detail/block.hpp"
#include "ratsim/core/detail/pool.hpp"
#include "ratsim/fabric/detail/packet_header.hpp"
#include "ratsim/fabric/router.hpp"

namespace ratsim::detail {

/// Transfers that share a `Cursor`.
struct TransferGroup {
  std::vector<PacketHeader> members{};
  std::uint32_t open = 0;
  // A scatter's members have one size, but each its own start.
  bool whole_requests = true;
  Bytes size{};
  std::vector<Npa> starts{};

  /// A plane reads the lists of all its senders in turn, which the processor cannot follow by itself.
  void prefetch(std::uint32_t member) const {
    for (std::uintptr_t bytes = 64; !starts.empty() && bytes <= 192; bytes += 64) {
      prefetch_after(members[member], bytes);
      prefetch_after(starts[member], bytes);
    }
  }
};

/// Which addresses of a transfer go through one plane.
class PlaneAddressMap {
 public:
  /// The numbers from `router.planes()` up stand for the side links.
  PlaneAddressMap(const Router& router, StationId plane)
      : router_(router),
        plane_(plane),
        takes_all_(plane >= router.planes()),
        hashed_(!takes_all_ && router.routing() == Routing::hash),
        gap_(takes_all_ || router.routing() == Routing::pair
                 ? 0_B
                 : router.request_size() * (router.planes() - 1)) {}

  /// Call this before each epoch, as the groups may have moved.
  void use_groups(const Pool<TransferGroup>& groups) { groups_ = groups.data(); }
  [[nodiscard]] const TransferGroup& group(std::uint32_t number) const { return groups_[number]; }

  [[nodiscard]] Bytes request_size() const { return router_.request_size(); }
  [[nodiscard]] bool starts_request(Npa npa) const {
    return (npa.value() & (request_size().count() - 1)) == 0;
  }
  [[nodiscard]] Npa boundary_after(Npa npa) const { return router_.boundary_after(npa); }

  [[nodiscard, gnu::noinline]] Npa first(GpuId source, GpuId destination, Npa from) const {
    return takes_all_ ? from : router_.first_in_plane(plane_, source, destination, from);
  }

  /// Under `stripe`, where this plane's request of a later round lies, for a transfer that starts at `start`.
  [[nodiscard]] Npa in_round(Npa start, Bytes rounds) const {
    const StationId first = router_.stripe_of(start);
    const std::uint64_t regions = plane_ - first + (plane_ < first ? router_.planes() : 0);
    return std::max(start,
                    Npa(start.value() & ~(request_size().count() - 1)) + request_size() * regions + rounds);
  }

  /// From one of a transfer's requests to its next, unless that varies.
  [[nodiscard]] std::optional<Bytes> stride() const {
    return hashed_ ? std::nullopt : std::optional(request_size() + gap_);
  }

  /// At least this many requests lie in a range that starts with one of this plane's.
  [[nodiscard]] std::uint64_t fewest_requests(Bytes range) const {
    const Bytes usual = request_size() + gap_;
    return hashed_ ? range / usual : round_up(range, usual) / usual;
  }

  /// The next address after a request of this plane that ends at `boundary`.
  [[nodiscard]] Npa next(GpuId source, GpuId destination, Npa boundary) const {
    if (hashed_) [[unlikely]] {
      return first(source, destination, boundary);
    }
    return next_in_stripe(boundary);
  }
  /// The same, unless the routing is `hash`.
  [[nodiscard]] Npa next_in_stripe(Npa boundary) const { return boundary + gap_; }

 private:
  Router router_;
  StationId plane_;
  bool takes_all_;
  bool hashed_;
  Bytes gap_;
  const TransferGroup* groups_ = nullptr;
};

}  // namespace ratsim::detail
