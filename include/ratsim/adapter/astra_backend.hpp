#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <tuple>
#include <unordered_map>
#include <utility>

#include "ratsim/adapter/detail/agenda.hpp"
#include "ratsim/core/clock.hpp"
#include "ratsim/io/astra_network.hpp"
#include "ratsim/sim/pod.hpp"
#include "ratsim/sim/results.hpp"

namespace ratsim::astra {

/// ASTRA-sim passes no addresses, so each message takes the next bytes of a circular buffer at its receiver.
struct BufferLayout {
  /// Whole pages.
  Bytes size = 256_MiB;
  /// Source s has a buffer of its own, at NPA s × `size`. Otherwise all share one, at NPA 0.
  bool per_source = false;
};

/// What a send and its receive agree on. Equal ones pair up in order.
struct Envelope {
  GpuId source = 0;
  GpuId destination = 0;
  Bytes bytes{};
  std::int64_t tag = 0;
};

/// Sends, receives and timers on one pod, which all ranks share. Like ASTRA-sim, it calls back only at whole
/// nanoseconds; the pod itself rounds nothing.
template <MmuPolicy Policy = DefaultPolicy>
class Backend {
 public:
  using Callback = std::function<void()>;

  explicit Backend(const Config& config = {}, const PodOptions& options = {}, const BufferLayout& layout = {})
      : config_(config), pod_(config, options), layout_(layout) {
    ratsim::detail::refuse_launch_settings(config, "and ASTRA-sim sends single messages");
    const TableLayout table(config);
    if (layout.size == 0_B || layout.size % table.page_size() != 0_B ||
        layout.size > table.reach() / (layout.per_source ? options.gpus : 1)) {
      throw InputError(fmt::format("a buffer of {} is not whole pages of {} within the NPA space",
                                   to_string(layout.size), to_string(table.page_size())));
    }
  }

  // The ranks and the callbacks point to it.
  Backend(const Backend&) = delete;
  Backend& operator=(const Backend&) = delete;

  [[nodiscard]] const Config& config() const { return config_; }
  [[nodiscard]] const Pod<Policy>& pod() const { return pod_; }
  [[nodiscard]] Picoseconds now() const { return pod_.now(); }

  /// From now on, refuses a message that the pod would carry faster than this network can.
  void keep_to(Network network) { network_ = std::move(network); }

  /// What the Link MMUs have done, in the form that `to_json` takes. It ends at `now()`.
  [[nodiscard]] ReplayResult translations() const {
    return {.config = config_,
            .mmus = pod_.gpus(),
            .last_done = Clock(config_.mmu.clock).edge_at_or_before(now()),
            .stats = pod_.stats().mmu};
  }

  /// Stores the message without waiting for its receive, and calls back when the last store is acknowledged.
  void send(const Envelope& envelope, Callback on_complete) {
    check(envelope);
    const std::uint64_t id = sends_++;
    const GpuId buffer = layout_.per_source ? envelope.source : 0;
    Bytes& cursor = cursors_[{envelope.destination, buffer}];
    std::uint32_t pieces = 0;
    for (Bytes left = envelope.bytes; left > 0_B || pieces == 0; ++pieces) {
      const Bytes bytes = std::min(left, layout_.size - cursor);
      pod_.submit(id, {.source = envelope.source,
                       .destination = envelope.destination,
                       .npa = Npa() + layout_.size * buffer + cursor,
                       .bytes = bytes});
      cursor = (cursor + bytes) % layout_.size;
      left -= bytes;
    }
    Message& message = messages_[id];
    message.undelivered = message.incomplete = pieces;
    message.on_complete = std::move(on_complete);
    if (std::optional<Callback> waiting = take_first(early_receives_, envelope)) {
      message.on_delivery = std::move(*waiting);
    } else {
      early_sends_.emplace(key_of(envelope), id);
    }
  }

  /// Calls back when the matching message has been delivered, but never from within this call.
  void receive(const Envelope& envelope, Callback on_delivery) {
    check(envelope);
    const std::optional<std::uint64_t> id = take_first(early_sends_, envelope);
    if (!id) {
      early_receives_.emplace(key_of(envelope), std::move(on_delivery));
    } else if (const auto found = messages_.find(*id);
               found != messages_.end() && found->second.undelivered > 0) {
      found->second.on_delivery = std::move(on_delivery);
    } else {
      schedule(0_ps, std::move(on_delivery));
    }
  }

  void schedule(Picoseconds delay, Callback callback) {
    ratsim::detail::check_time(delay);
    if (callback) {
      agenda_.add(whole_nanoseconds(now() + delay), std::move(callback));
    }
  }

  /// Until nothing is in flight and no timer is left.
  void run() {
    constexpr Picoseconds never = ratsim::detail::never<Picoseconds>;
    while (agenda_.next() || !pod_.idle()) {
      const Picoseconds next = std::min(agenda_.next().value_or(never), pod_.next_event().value_or(never));
      for (const StepEvent& event : pod_.advance(whole_nanoseconds(next))) {
        take(event);
      }
      agenda_.run_through(now());
    }
  }

  /// Sends and receives that have no partner. After `run`, any means that the workload is stuck.
  [[nodiscard]] std::size_t unmatched() const { return early_sends_.size() + early_receives_.size(); }

 private:
  using Key = std::tuple<GpuId, GpuId, std::uint64_t, std::int64_t>;

  struct Message {
    std::uint32_t undelivered = 0;
    std::uint32_t incomplete = 0;
    Callback on_complete{};
    Callback on_delivery{};
  };

  [[nodiscard]] static Key key_of(const Envelope& envelope) {
    return {envelope.source, envelope.destination, envelope.bytes.count(), envelope.tag};
  }

  [[nodiscard]] static Picoseconds whole_nanoseconds(Picoseconds time) {
    return 1_ns * ((time + 1_ns - 1_ps) / 1_ns);
  }

  template <std::movable Value>
  [[nodiscard]] static std::optional<Value> take_first(std::multimap<Key, Value>& waiting,
                                                       const Envelope& envelope) {
    const auto found = waiting.lower_bound(key_of(envelope));
    if (found == waiting.end() || found->first != key_of(envelope)) {
      return std::nullopt;
    }
    return std::move(waiting.extract(found).mapped());
  }

  void check(const Envelope& envelope) const {
    constexpr std::uint64_t most_laps = 1U << 20U;
    ratsim::detail::check_gpu(envelope.source, pod_.gpus());
    ratsim::detail::check_gpu(envelope.destination, pod_.gpus());
    check_route(network_, envelope.source, envelope.destination);
    if (envelope.bytes / layout_.size > most_laps) {
      throw InputError(fmt::format("a message of {} would go round its buffer more than {} times",
                                   to_string(envelope.bytes), most_laps));
    }
  }

  void take(const StepEvent& event) {
    Message& message = messages_.at(event.id);
    if (event.milestone == Milestone::delivered && --message.undelivered == 0) {
      schedule(0_ps, std::move(message.on_delivery));
    } else if (event.milestone == Milestone::complete && --message.incomplete == 0) {
      schedule(0_ps, std::move(message.on_complete));
    }
    if (message.undelivered == 0 && message.incomplete == 0) {
      messages_.erase(event.id);
    }
  }

  Config config_;
  Pod<Policy> pod_;
  BufferLayout layout_;
  Network network_;
  ratsim::detail::Agenda agenda_;
  std::map<std::pair<GpuId, GpuId>, Bytes> cursors_;
  std::uint64_t sends_ = 0;
  std::unordered_map<std::uint64_t, Message> messages_;
  std::multimap<Key, std::uint64_t> early_sends_;
  std::multimap<Key, Callback> early_receives_;
};

}  // namespace ratsim::astra
