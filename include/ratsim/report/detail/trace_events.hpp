#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <ostream>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "ratsim/core/config.hpp"

namespace ratsim::detail {

/// Writes Chrome's trace event format. Names and arguments must need no escaping.
class TraceEvents {
 public:
  explicit TraceEvents(std::ostream& stream) : stream_(&stream) {
    stream << R"({"displayTimeUnit": "ns", "traceEvents": [)";
  }

  /// The events that follow belong to it.
  void begin_process(std::string_view name) {
    ++process_;
    lanes_.clear();
    put(R"("ph": "M", "name": "process_name", "args": {{"name": "{}"}})", name);
  }

  /// Slices of one thread may not overlap, so a track has as many threads as it needs. Those of one track
  /// come in order of their beginnings. `arguments` is the inside of a JSON object.
  void slice(std::string_view track, std::string_view category, std::string_view name, Picoseconds begin,
             Picoseconds end, std::string_view arguments = "") {
    std::vector<Lane>& lanes = lanes_[std::string(track)];
    auto lane = std::ranges::find_if(lanes, [begin](const Lane& other) { return other.free <= begin; });
    if (lane == lanes.end()) {
      lane = lanes.insert(lane, {.thread = ++threads_, .free = begin});
      put(R"("tid": {}, "ph": "M", "name": "thread_name", "args": {{"name": "{}"}})", lane->thread, track);
    }
    // Viewers round to nanoseconds, which could make neighbours overlap.
    lane->free = end + 2_ns;
    put(R"("tid": {}, "ph": "X", "cat": "{}", "name": "{}", "ts": {}, "dur": {}, "args": {{{}}})",
        lane->thread, category, name, microseconds(begin), microseconds(end - begin), arguments);
  }

  void counter(std::string_view name, Picoseconds time, double value) {
    put(R"("ph": "C", "cat": "queue", "name": "{}", "ts": {}, "args": {{"depth": {}}})", name,
        microseconds(time), value);
  }

  void remark(std::string_view text, Picoseconds time) {
    put(R"("ph": "i", "s": "p", "cat": "cut", "name": "{}", "ts": {})", text, microseconds(time));
  }

  void finish() { *stream_ << "\n]}\n"; }

 private:
  struct Lane {
    std::uint32_t thread;
    Picoseconds free;
  };

  [[nodiscard]] static std::string microseconds(Picoseconds time) {
    return fmt::format("{}.{:06}", time / 1_us, (time % 1_us).count());
  }

  template <class... Values>
    requires(fmt::is_formattable<Values>::value && ...)
  void put(fmt::format_string<const Values&...> members, const Values&... values) {
    *stream_ << (std::exchange(started_, true) ? ",\n" : "\n")
             << fmt::format(R"({{"pid": {}, {}}})", process_, fmt::format(members, values...));
  }

  std::ostream* stream_;
  bool started_ = false;
  // Zero is the idle task, and a thread with its process's number is the main one.
  std::uint32_t process_ = 0;
  std::uint32_t threads_ = max_gpus;
  std::map<std::string, std::vector<Lane>> lanes_;
};

}  // namespace ratsim::detail
