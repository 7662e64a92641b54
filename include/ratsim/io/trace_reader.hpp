#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <istream>
#include <iterator>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "ratsim/core/detail/min_heap.hpp"
#include "ratsim/core/detail/ring.hpp"
#include "ratsim/core/parse.hpp"
#include "ratsim/fabric/router.hpp"
#include "ratsim/io/detail/delimited_reader.hpp"
#include "ratsim/io/detail/input_file.hpp"
#include "ratsim/mmu/layout.hpp"
#include "ratsim/sim/arrival.hpp"

namespace ratsim {

struct TraceOptions {
  /// A row may come this many rows later than its time would put it.
  std::size_t reorder_window = 4096;
};

/// Streams a trace as an input range of `Arrival`, in order of time. A request's id is its data row, from 0.
class TraceReader {
 public:
  TraceReader(const std::filesystem::path& path, const Config& config, const TraceOptions& options = {})
      : TraceReader(std::make_unique<std::ifstream>(detail::open_input(path)), nullptr, path.string(), config,
                    options) {}

  /// `name` stands for the stream in messages.
  TraceReader(std::istream& stream, std::string name, const Config& config, const TraceOptions& options = {})
      : TraceReader(nullptr, &stream, std::move(name), config, options) {}

  /// Things that were ignored, and that the user may not have meant to be.
  [[nodiscard]] const std::vector<std::string>& notes() const { return rows_.notes(); }

  /// Empty at the end.
  [[nodiscard]] std::optional<Arrival> next() {
    while (in_order_.size() + stragglers_.size() <= window_ && rows_.next()) {
      const Row row{.arrival = parse_row(), .line = rows_.line()};
      if (in_order_.empty() || !row.before(in_order_[in_order_.size() - 1])) {
        in_order_.push(row);
      } else {
        stragglers_.push(row);
      }
    }
    if (in_order_.empty() && stragglers_.empty()) {
      return std::nullopt;
    }
    const bool straggler =
        !stragglers_.empty() && (in_order_.empty() || stragglers_.top().before(in_order_.front()));
    const Row row = straggler ? stragglers_.top() : in_order_.front();
    straggler ? stragglers_.pop() : in_order_.pop();
    if (std::exchange(latest_[row.arrival.destination], row.arrival.request.arrival) >
        row.arrival.request.arrival) {
      rows_.refuse_at(
          row.line,
          fmt::format(
              "the row is more than {} rows out of time order; sort the trace, or widen the reorder window",
              window_));
    }
    return row.arrival;
  }

  class Iterator {
   public:
    using value_type = Arrival;
    using difference_type = std::ptrdiff_t;

    explicit Iterator(TraceReader& reader) : reader_(&reader), current_(reader.next()) {}
    const Arrival& operator*() const { return *current_; }
    Iterator& operator++() {
      current_ = reader_->next();
      return *this;
    }
    void operator++(int) { ++*this; }
    bool operator==(std::default_sentinel_t /*end*/) const { return !current_; }

   private:
    TraceReader* reader_;
    std::optional<Arrival> current_;
  };

  [[nodiscard]] Iterator begin() { return Iterator(*this); }
  [[nodiscard]] static std::default_sentinel_t end() { return {}; }

 private:
  enum Column : std::uint8_t { npa, cycle, time_ns, station, src, dst, op, bytes, tenant };
  static constexpr std::array<std::string_view, 9> columns = {"npa", "cycle", "time_ns", "station", "src",
                                                              "dst", "op",    "bytes",   "tenant"};

  struct Row {
    Arrival arrival;
    std::size_t line;

    [[nodiscard]] bool before(const Row& other) const {
      const Cycles mine = arrival.request.arrival;
      return mine != other.arrival.request.arrival ? mine < other.arrival.request.arrival : line < other.line;
    }
  };

  TraceReader(std::unique_ptr<std::istream> file, std::istream* borrowed, std::string name,
              const Config& config, const TraceOptions& options)
      : file_(std::move(file)),
        clock_(detail::checked_clock(config)),
        layout_(config),
        router_(config),
        window_(options.reorder_window),
        rows_(file_ ? *file_ : *borrowed, std::move(name),
              {.name = "trace", .version = 1, .columns = columns, .required = 1}) {
    if (rows_.has(cycle) && rows_.has(time_ns)) {
      rows_.refuse("there is both a cycle and a time_ns column; keep one");
    }
  }

  /// Zero if the trace has no such column.
  template <std::unsigned_integral T>
  [[nodiscard]] T number(Column column, std::uint64_t most) const {
    return rows_.has(column)
               ? static_cast<T>(rows_.field(
                     column, [&](std::string_view text) { return detail::parse_whole(text, most); }))
               : T{0};
  }

  [[nodiscard]] Arrival parse_row() {
    Arrival row{.request = {.id = count_++}, .destination = number<GpuId>(dst, max_gpus - 1)};
    Request& request = row.request;
    request.npa = rows_.field(npa, [&](std::string_view text) {
      const Npa address(detail::parse_whole(text));
      layout_.check(address);
      return address;
    });
    request.source = number<GpuId>(src, max_gpus - 1);
    request.tenant = number<TenantId>(tenant, std::numeric_limits<TenantId>::max());
    request.op = rows_.has(op) ? rows_.field(op, parse_op) : Op::store;
    if (rows_.has(bytes)) {
      static_cast<void>(rows_.field(bytes, parse_byte_count));
    }
    if (rows_.has(time_ns)) {
      request.arrival = clock_.edge_at_or_after(rows_.field(time_ns, detail::parse_nanoseconds));
    } else {
      request.arrival = Cycles(rows_.has(cycle) ? number<std::uint64_t>(cycle, max_ticks) : request.id);
    }
    request.station = rows_.has(station) ? number<StationId>(station, std::numeric_limits<StationId>::max())
                                         : router_.station_of(request.source, row.destination, request.npa);
    if (request.station >= router_.stations()) {
      rows_.refuse(
          fmt::format("station {} does not exist; pod.stations is {}", request.station, router_.stations()));
    }
    return row;
  }

  std::unique_ptr<std::istream> file_;
  Clock clock_;
  TableLayout layout_;
  Router router_;
  std::size_t window_;
  detail::DelimitedReader rows_;
  std::uint64_t count_ = 0;
  detail::Ring<Row> in_order_;
  detail::MinHeap<Row> stragglers_;
  std::vector<Cycles> latest_ = std::vector<Cycles>(max_gpus);
};

}  // namespace ratsim
