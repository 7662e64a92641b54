#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "ratsim/workload/nccl/connection.hpp"
#include "ratsim/workload/nccl/costs.hpp"

namespace ratsim::nccl::detail {

/// The stores of one warp.
inline constexpr Bytes last_stores = 128_B;

[[nodiscard]] inline Dependency completion(StepId step) {
  return Dependency(step, Milestone::complete).immediately();
}
[[nodiscard]] inline Dependency delivery(StepId step) {
  return Dependency(step, Milestone::delivered).immediately();
}

/// What all thread blocks of one call have in common.
struct Kernel {
  Workload* workload;
  const Costs* costs;
  TenantId tenant;
};

/// One piece that a thread block receives, sends, or passes on.
struct Primitive {
  Protocol protocol = Protocol::simple;
  Bytes payload{};
  Connection* from = nullptr;
  Connection* to = nullptr;
  /// It takes this many slots, from a multiple of that.
  std::uint64_t slots = 1;
  /// Where the piece goes in place of the slots. One that has come so needs no copy.
  std::optional<Npa> direct{};
  std::uint32_t sharing = 1;
};

/// The threads of one GPU that serve one channel, or one peer of it. They handle one piece at a time.
class ThreadBlock {
 public:
  ThreadBlock(const Kernel& kernel, GpuId gpu, StepId start)
      : kernel_(kernel), gpu_(gpu), busy_{Dependency(start).immediately()} {}

  [[nodiscard]] GpuId gpu() const { return gpu_; }

  void add(const Primitive& piece) {
    std::vector<Dependency> ready = std::move(busy_);
    Connection::Piece* const received = piece.from == nullptr ? nullptr : &piece.from->first_unread();
    if (received != nullptr) {
      ready.insert(ready.end(), received->arrival.begin(), received->arrival.end());
    }
    if (piece.to != nullptr) {
      take_slots(piece, ready);
    }
    const Bytes copied = piece.to == nullptr && piece.direct ? 0_B : piece.payload;
    const StepId work = kernel_.workload->add_delay(
        {gpu_, kernel_.costs->work(piece.protocol, copied, piece.to != nullptr, piece.sharing)}, ready);
    busy_ = {completion(work)};
    if (received != nullptr) {
      received->read = work;
    }
    if (piece.to != nullptr) {
      send(piece, ready, work);
    }
  }

  /// Adds what the end of the kernel waits for.
  void end(std::vector<Dependency>& waits) const {
    for (const Dependency& last : busy_) {
      waits.emplace_back(last.step, last.until);
    }
    if (fence_) {
      waits.emplace_back(*fence_);
    }
  }

 private:
  [[nodiscard]] StepId store(GpuId source, GpuId destination, Npa npa, Bytes bytes, Bytes flags,
                             const std::vector<Dependency>& after) const {
    return kernel_.workload->add({.source = source,
                                  .destination = destination,
                                  .npa = npa,
                                  .bytes = bytes,
                                  .tenant = kernel_.tenant,
                                  .flag_bytes = flags,
                                  .via = Via::pod},
                                 after);
  }

  /// Slots that have been used before need the receiver's credit. A credit that nothing waits for is left
  /// out.
  void take_slots(const Primitive& piece, std::vector<Dependency>& ready) const {
    Connection& to = *piece.to;
    const std::uint64_t first = (to.next_slot + piece.slots - 1) / piece.slots * piece.slots;
    to.next_slot = first + piece.slots;
    const auto kept = std::ranges::find_if(
        to.pieces, [&](const Connection::Piece& old) { return old.first_slot + slots >= to.next_slot; });
    if (kept != to.pieces.begin()) {
      ready.push_back(delivery(store(to.destination, gpu_, to.credits, flag_size, flag_size,
                                     {completion(kept[-1].read.value())})));
      to.pieces.erase(to.pieces.begin(), kept);
    }
    to.pieces.push_back({.first_slot = first});
  }

  /// The threads store all through their work. So the bulk of a piece travels beside that, as fast as the
  /// links allow, and its last stores follow it.
  void send(const Primitive& piece, const std::vector<Dependency>& ready, StepId work) {
    Connection& to = *piece.to;
    Connection::Piece& sent = to.pieces.back();
    const SlotLayout layout = layout_of(piece.protocol);
    const Npa start =
        piece.direct.value_or(to.block + layout.offset + layout.slot * (sent.first_slot % slots));
    const Bytes wire = layout.on_wire(piece.payload);
    const Bytes bulk = last_stores * ((wire - 1_B) / last_stores);
    const Bytes bulk_flags = bulk - layout.line_payload * (bulk / layout.line);
    std::vector<StepId> stores;
    if (bulk > 0_B) {
      stores.push_back(store(gpu_, to.destination, start, bulk, bulk_flags, ready));
      busy_.push_back(delivery(stores.back()));
    }
    // One warp fences for the whole block, a piece at a time.
    std::vector<Dependency> after = {completion(work)};
    if (fence_) {
      after.push_back(completion(*fence_));
    }
    stores.push_back(
        store(gpu_, to.destination, start + bulk, wire - bulk, wire - piece.payload - bulk_flags, after));

    const bool fenced = piece.protocol == Protocol::simple;
    for (const StepId step : stores) {
      sent.arrival.push_back(fenced ? completion(step) : delivery(step));
    }
    if (fenced) {
      fence_ = kernel_.workload->add_delay({gpu_, kernel_.costs->fence}, sent.arrival);
      sent.arrival = {
          delivery(store(gpu_, to.destination, to.block, flag_size, flag_size, {completion(*fence_)}))};
    }
  }

  Kernel kernel_;
  GpuId gpu_;
  std::vector<Dependency> busy_;
  std::optional<StepId> fence_;
};

}  // namespace ratsim::nccl::detail
