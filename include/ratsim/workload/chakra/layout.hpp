#pragma once

#include <algorithm>
#include <cstddef>
#include <map>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "ratsim/workload/chakra/matching.hpp"

namespace ratsim::chakra::detail {

/// Gives out NPAs in order of first use. A buffer lies at the lowest page that is free on all its GPUs.
class BufferLayout {
 public:
  BufferLayout(const Matches& matches, GpuId gpus, Bytes page, bool fresh)
      : grids_(&matches.grids), page_(page), fresh_(fresh), free_(gpus) {
    for (const CollectiveCall& call : matches.collectives) {
      Bytes& size = group_buffers_[call.group].size;
      size = std::max(size, footprint(call));
    }
    for (const Message& message : matches.messages) {
      Bytes& size = slot_of(message).size;
      size = std::max(size, message.size);
    }
  }

  [[nodiscard]] Npa place(const CollectiveCall& call) {
    return fresh_ ? allocate(footprint(call), call.members) : reuse(group_buffers_[call.group], call.members);
  }

  [[nodiscard]] Npa place(const Message& message) {
    const std::span receiver(&message.receive, 1);
    return fresh_ ? allocate(message.size, receiver) : reuse(slot_of(message), receiver);
  }

 private:
  struct Buffer {
    Bytes size{};
    std::optional<Npa> npa{};
  };

  [[nodiscard]] Buffer& slot_of(const Message& message) {
    return slots_[{message.send.gpu, message.receive.gpu}];
  }

  /// A reduction has scratch memory after its output, with the largest share once for each member. So has an
  /// All-to-All of several phases.
  [[nodiscard]] Bytes footprint(const CollectiveCall& call) const {
    const bool relays = call.kind == CollectiveKind::all_to_all && (*grids_)[call.group].axes().size() > 1;
    if (call.kind != CollectiveKind::all_reduce && call.kind != CollectiveKind::reduce_scatter && !relays) {
      return call.size;
    }
    return ratsim::detail::round_up(call.size, page_) +
           ratsim::detail::round_up(call.size, Bytes(call.members.size()));
  }

  [[nodiscard]] Npa reuse(Buffer& buffer, std::span<const Place> owners) {
    if (!buffer.npa) {
      buffer.npa = allocate(buffer.size, owners);
    }
    return *buffer.npa;
  }

  [[nodiscard]] Npa allocate(Bytes size, std::span<const Place> owners) {
    Npa start;
    for (const Place owner : owners) {
      start = std::max(start, free_[owner.gpu]);
    }
    ratsim::detail::check_npa_range(start, size);
    for (const Place owner : owners) {
      free_[owner.gpu] = start + ratsim::detail::round_up(size, page_);
    }
    return start;
  }

  const std::vector<ratsim::detail::RankGrid>* grids_;
  Bytes page_;
  bool fresh_;
  std::vector<Npa> free_;
  std::map<std::size_t, Buffer> group_buffers_;
  std::map<std::pair<GpuId, GpuId>, Buffer> slots_;
};

}  // namespace ratsim::chakra::detail
