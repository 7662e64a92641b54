#pragma once

#include <cstdint>
#include <istream>
#include <optional>
#include <ostream>
#include <string>
#include <utility>
#include <vector>

#include "ratsim/core/error.hpp"
#include "ratsim/io/detail/trace/trace_encoders.hpp"
#include "ratsim/io/detail/trace/trace_source.hpp"
#include "ratsim/sim/arrival.hpp"

// Makes the compact form of a trace, which `TraceReader` reads as it does text.
namespace ratsim {

/// Writes arrivals as a binary trace. The stream must outlive it. As an observer, pass it by `std::ref`.
class BinaryTraceWriter {
 public:
  explicit BinaryTraceWriter(std::ostream& stream) : stream_(&stream) {}
  // A copy would keep rows from `finish`.
  BinaryTraceWriter(const BinaryTraceWriter&) = delete;
  BinaryTraceWriter& operator=(const BinaryTraceWriter&) = delete;

  void add(const Arrival& arrival) {
    if (finished_) {
      throw InputError("the binary trace is finished, and takes no more rows");
    }
    if (!encoder_) {
      begin(arrival.timed);
    } else if (arrival.timed != timed_) {
      throw InputError("a trace cannot hold both arrivals with a time and arrivals without one");
    }
    detail::TraceRow row = detail::to_row(arrival.request, arrival.destination);
    row[detail::TraceField::time] = timed_ ? row[detail::TraceField::time] : 0;
    encoder_->add(row);
  }

  void operator()(const Completion& done, GpuId destination) { add({done.request, destination}); }

  /// Ends the trace. Without this it reads as cut off, as it should if the run has failed.
  void finish() {
    if (!std::exchange(finished_, true)) {
      if (!encoder_) {
        begin(true);
      }
      encoder_->finish();
    }
  }

 private:
  /// The header says whether there is a time, so it waits for the first arrival.
  void begin(bool timed) {
    detail::TraceColumns columns = detail::arrival_columns;
    if (!timed) {
      columns.remove(detail::TraceField::time);
    }
    encoder_.emplace(*stream_, columns);
    timed_ = timed;
  }

  std::ostream* stream_;
  std::optional<detail::BinaryTraceEncoder> encoder_;
  bool timed_ = true;
  bool finished_ = false;
};

enum class TraceFormat : std::uint8_t { text, binary };

namespace detail {

inline std::vector<std::string> convert_rows(TraceSource& source, std::ostream& out, TraceFormat format) {
  const auto copy_to = [&](auto& encoder) {
    for (detail::TraceRow row; out && source.next(row);) {
      encoder.add(row);
    }
  };
  if (format == TraceFormat::text) {
    const detail::TextTraceEncoder encoder(out, source.columns());
    copy_to(encoder);
  } else {
    detail::BinaryTraceEncoder encoder(out, source.columns());
    copy_to(encoder);
    encoder.finish();
  }
  return source.notes();
}

}  // namespace detail

/// Copies a trace of either format, with its columns and its order of rows, so that it means the same under
/// any settings. `name` stands for `in` in messages. It stops early if `out` fails, which the caller must
/// check. `columns` is as in `TraceOptions`. Returns notes on what was left out.
inline std::vector<std::string> convert_trace(std::istream& in, std::string name, std::ostream& out,
                                              TraceFormat format,
                                              const std::vector<std::string>& columns = {}) {
  detail::TraceSource source(in, std::move(name), {.columns = columns});
  return detail::convert_rows(source, out, format);
}

}  // namespace ratsim
