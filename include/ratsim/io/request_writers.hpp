#pragma once

#include <fmt/format.h>

#include <ostream>

#include "ratsim/core/parse.hpp"
#include "ratsim/mmu/request.hpp"

// Observers that write one CSV row for each request. The stream must outlive them.
namespace ratsim {
namespace detail {

inline void write_row(std::ostream& stream, const fmt::memory_buffer& row) {
  stream.write(row.data(), static_cast<std::streamsize>(row.size()));
}

}  // namespace detail

/// Each request's record. Times are in cycles, and `spa` is empty for a fault.
class RequestWriter {
 public:
  explicit RequestWriter(std::ostream& stream) : stream_(&stream) {
    stream << "id,outcome,done,latency,npa,spa,arrival,src,dst,station,tenant,op,waited_for";
    for (const auto& [name, part] : detail::latency_parts) {
      stream << ',' << name;
    }
    stream << '\n';
  }

  void operator()(const Completion& done, GpuId destination) const {
    const Request& request = done.request;
    fmt::memory_buffer row;
    const auto out = fmt::appender(row);
    fmt::format_to(out, "{},{},{},{},{:#x},", request.id, to_string(done.outcome), done.done.count(),
                   done.latency().count(), request.npa.value());
    if (done.spa) {
      fmt::format_to(out, "{:#x}", done.spa->value());
    }
    fmt::format_to(out, ",{},{},{},{},{},{},{}", request.arrival.count(), request.source, destination,
                   request.station, request.tenant, to_string(request.op), to_string(done.waited_for));
    for (const auto& [name, part] : detail::latency_parts) {
      fmt::format_to(out, ",{}", (done.parts.*part).count());
    }
    row.push_back('\n');
    detail::write_row(*stream_, row);
  }

 private:
  std::ostream* stream_;
};

/// A pod's NPA arrivals, as a trace that `TraceReader` reads back.
class TraceWriter {
 public:
  explicit TraceWriter(std::ostream& stream) : stream_(&stream) {
    stream << "cycle,dst,station,src,npa,op,tenant\n";
  }

  void operator()(const Completion& done, GpuId destination) const {
    const Request& request = done.request;
    fmt::memory_buffer row;
    fmt::format_to(fmt::appender(row), "{},{},{},{},{:#x},{},{}\n", request.arrival.count(), destination,
                   request.station, request.source, request.npa.value(), to_string(request.op),
                   request.tenant);
    detail::write_row(*stream_, row);
  }

 private:
  std::ostream* stream_;
};

}  // namespace ratsim
