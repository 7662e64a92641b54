#pragma once

#include <fmt/format.h>

#include <ostream>

#include "ratsim/core/parse.hpp"
#include "ratsim/io/detail/trace/trace_encoders.hpp"
#include "ratsim/mmu/request.hpp"

// Observers that write one CSV row for each request. The stream must outlive them.
namespace ratsim {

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
    stream_->write(row.data(), static_cast<std::streamsize>(row.size()));
  }

 private:
  std::ostream* stream_;
};

/// A pod's NPA arrivals, as a trace that `TraceReader` reads back.
class TraceWriter {
 public:
  explicit TraceWriter(std::ostream& stream) : encoder_(stream, detail::arrival_columns) {}

  void operator()(const Completion& done, GpuId destination) const {
    encoder_.add(detail::to_row(done.request, destination));
  }

 private:
  detail::TextTraceEncoder encoder_;
};

}  // namespace ratsim
