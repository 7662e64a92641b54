#pragma once

#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ratsim/core/linkage.hpp"

// A Link MMU for a simulator's memory path. With ratsim::compiled this header is C++17 and includes only the
// standard library, so the host's flags need not change. Errors are `std::runtime_error`s.
namespace ratsim::host {

using Time = std::chrono::duration<std::int64_t, std::pico>;

enum class Operation : std::uint8_t { store, load, atomic };

/// Where an access can find its translation, in the order of `ratsim::Outcome`.
inline constexpr std::array<std::string_view, 6> outcome_names = {"l1_hit",   "l1_merge", "l2_hit",
                                                                  "l2_merge", "walk",     "l3_hit"};

/// An empty string or a zero leaves a default.
struct Options {
  std::string preset{};
  /// A settings file, which wins over the preset.
  std::string config{};
  /// Each is `key=value`, and wins over the file.
  std::vector<std::string> set{};
  /// The station at which each port enters. By default `fabric.routing` chooses one for each access.
  std::vector<std::uint32_t> stations{};
  /// How many accesses may wait at a station before `submit` refuses. By default, any number.
  std::uint32_t input_queue = 0;
  /// The GPU that it belongs to, which `fabric.routing` may ask.
  std::uint32_t gpu = 0;
};

struct Access {
  /// The host's own; it comes back with the result.
  void* tag = nullptr;
  std::uint64_t npa = 0;
  std::uint64_t bytes = 1;
  Operation operation = Operation::store;
  /// It also stands for the source GPU.
  std::uint32_t port = 0;
  std::uint16_t tenant = 0;
};

struct Translated {
  Access access{};
  /// Empty for a fault.
  std::optional<std::uint64_t> spa{};
  /// Its place in `outcome_names`.
  std::size_t outcome = 0;
  /// From its arrival to the end of its translation.
  Time latency{};
};

/// Work of the MMU that belongs to no one access.
struct Counts {
  std::uint64_t walks = 0;
  std::uint64_t table_reads = 0;
  std::uint64_t prefetches = 0;
};

/// An address stays as it is, unless `mmu.map` moves it. One port's accesses to the same bytes stay in order.
class Translator {
 public:
  RATSIM_INLINE Translator(const Options& options, std::uint32_t ports);
  Translator(const Translator&) = delete;
  Translator& operator=(const Translator&) = delete;
  RATSIM_INLINE ~Translator();

  /// What the user may not have meant by the settings.
  [[nodiscard]] RATSIM_INLINE std::vector<std::string> notes() const;

  /// The access arrives at the first clock edge from `now` + `delay`. Returns false if its station's queue is
  /// full; offer it again after an `advance`.
  [[nodiscard]] RATSIM_INLINE bool submit(const Access& access, Time now, Time delay = {});
  /// What is done by `now`, in the order in which it may go on to memory.
  [[nodiscard]] RATSIM_INLINE std::vector<Translated> advance(Time now);
  /// When to call `advance` next. Ask again after each `submit` and `advance`.
  [[nodiscard]] RATSIM_INLINE std::optional<Time> next_event() const;

  /// For a host's untimed mode: it fills the TLBs, and gives the latency of an access that meets no other. No
  /// submitted access may be in flight.
  [[nodiscard]] RATSIM_INLINE Translated translate_alone(const Access& access, Time now);
  /// The SPA, with no effect and no check of permissions.
  [[nodiscard]] RATSIM_INLINE std::optional<std::uint64_t> peek(const Access& access) const;

  [[nodiscard]] RATSIM_INLINE Counts counts() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace ratsim::host

#ifndef RATSIM_COMPILED
#include "ratsim/adapter/host_translator-inl.hpp"
#endif
