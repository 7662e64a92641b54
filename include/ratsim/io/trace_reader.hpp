#pragma once

#include <fmt/format.h>

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <istream>
#include <iterator>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "ratsim/core/detail/nearly_sorted.hpp"
#include "ratsim/fabric/router.hpp"
#include "ratsim/io/detail/trace/trace_source.hpp"
#include "ratsim/io/input_file.hpp"
#include "ratsim/mmu/layout.hpp"
#include "ratsim/sim/arrival.hpp"

namespace ratsim {

/// Streams a trace, text or binary, as an input range of `Arrival`, in order of time. A request's id is its
/// data row, from 0. If the trace has no time, so is its arrival, which `replay` replaces.
class TraceReader {
 public:
  TraceReader(const std::filesystem::path& path, const Config& config, const TraceOptions& options = {})
      : TraceReader(std::make_unique<std::ifstream>(open_input(path)), path.string(), config, options) {}

  /// `name` stands for the stream in messages.
  TraceReader(std::istream& stream, std::string name, const Config& config, const TraceOptions& options = {})
      : TraceReader(std::make_unique<detail::TraceSource>(stream, std::move(name), options), config,
                    options) {}

  /// For rows that are already open, as `TraceFile` has them.
  TraceReader(std::unique_ptr<detail::TraceSource> rows, const Config& config, const TraceOptions& options)
      : clock_(detail::checked_clock(config)),
        layout_(config),
        router_(config),
        page_size_(config.mmu.page_size),
        window_(options.reorder_window),
        rows_(std::move(rows)),
        columns_(rows_->columns()) {}

  /// What the user may not have meant. The end of the file can add to them.
  [[nodiscard]] const std::vector<std::string>& notes() const { return rows_->notes(); }

  /// Empty at the end.
  [[nodiscard]] std::optional<Arrival> next() { return advance() ? std::optional(current_) : std::nullopt; }

  class Iterator {
   public:
    using value_type = Arrival;
    using difference_type = std::ptrdiff_t;

    explicit Iterator(TraceReader& reader) : reader_(&reader), more_(reader.advance()) {}
    const Arrival& operator*() const { return reader_->current_; }
    Iterator& operator++() {
      more_ = reader_->advance();
      return *this;
    }
    void operator++(int) { ++*this; }
    bool operator==(std::default_sentinel_t /*end*/) const { return !more_; }

   private:
    TraceReader* reader_;
    bool more_;
  };

  [[nodiscard]] Iterator begin() { return Iterator(*this); }
  [[nodiscard]] static std::default_sentinel_t end() { return {}; }

 private:
  using Field = detail::TraceField;

  /// The most that `fabric.request_size` can be.
  static constexpr Bytes largest_request = 32_KiB;

  struct Waiting {
    Arrival arrival;
    std::uint64_t place;

    [[nodiscard]] bool before(const Waiting& other) const {
      const Cycles mine = arrival.request.arrival;
      return mine != other.arrival.request.arrival ? mine < other.arrival.request.arrival
                                                   : place < other.place;
    }
  };

  TraceReader(std::unique_ptr<std::istream> file, std::string name, const Config& config,
              const TraceOptions& options)
      : TraceReader(*file, std::move(name), config, options) {
    file_ = std::move(file);
  }

  /// Returns false at the end.
  [[nodiscard]] bool advance() {
    while (waiting_.size() <= window_ && rows_->next(row_)) {
      waiting_.emplace([this] { return Waiting{.arrival = interpret(row_), .place = rows_->place()}; });
    }
    if (waiting_.empty()) {
      return false;
    }
    current_ = waiting_.top().arrival;
    const std::uint64_t place = waiting_.top().place;
    waiting_.pop();
    const Cycles cycle = current_.request.arrival;
    if (std::exchange(latest_[current_.destination], cycle) > cycle) [[unlikely]] {
      refuse_order(place);
    }
    return true;
  }

  /// What a row means under the settings.
  [[nodiscard]] Arrival interpret(const detail::TraceRow& row) {
    const auto source = static_cast<GpuId>(row[Field::src]);
    const auto destination = static_cast<GpuId>(row[Field::dst]);
    const Npa npa(row[Field::npa]);
    const std::uint64_t id = count_++;
    Cycles arrival(columns_.has(Field::time) ? row[Field::time] : id);
    if (columns_.picoseconds) {
      arrival = clock_.edge_at_or_after(Picoseconds(row[Field::time]));
    }
    const StationId station = columns_.has(Field::station) ? static_cast<StationId>(row[Field::station])
                                                           : router_.station_of(source, destination, npa);
    if (!layout_.contains(npa) || station >= router_.stations()) [[unlikely]] {
      refuse_target(npa, station);
    }
    if (Bytes(row[Field::bytes]) > router_.request_size()) [[unlikely]] {
      check_one_request(npa, Bytes(row[Field::bytes]));
    }
    return {.request = {id, npa, arrival, station, source, static_cast<TenantId>(row[Field::tenant]),
                        static_cast<Op>(row[Field::op])},
            .destination = destination,
            .timed = columns_.has(Field::time)};
  }

  /// A row is one translation, so it must not stand for a transfer of many requests. A recorded trace may
  /// come from a fabric with larger requests than ours, but a table that `run` can read has no such excuse.
  [[gnu::noinline]] void check_one_request(Npa npa, Bytes bytes) const {
    const bool transfers = columns_.has(Field::src) && columns_.has(Field::dst) &&
                           !columns_.has(Field::station) &&
                           (columns_.picoseconds || !columns_.has(Field::time));
    if (transfers || bytes > largest_request ||
        Bytes(npa.value() % page_size_.count()) + bytes > page_size_) {
      rows_->refuse_at(
          rows_->place(),
          fmt::format("bytes: {} is a transfer, and a row of a trace is one request (fabric.request_size "
                      "is {}); give a transfer table to 'ratsim run' or 'ratsim policies --workload'",
                      to_string(bytes), to_string(router_.request_size())));
    }
  }

  [[noreturn]] void refuse_target(Npa npa, StationId station) const {
    try {
      layout_.check(npa);
    } catch (const InputError& error) {
      rows_->refuse_at(rows_->place(), fmt::format("npa: {}", error.what()));
    }
    rows_->refuse_at(rows_->place(), fmt::format("station {} does not exist; pod.stations is {}", station,
                                                 router_.stations()));
  }

  [[noreturn]] void refuse_order(std::uint64_t place) const {
    rows_->refuse_at(
        place,
        fmt::format(
            "the row is more than {} rows out of time order; sort the trace, or widen the reorder window",
            window_));
  }

  std::unique_ptr<std::istream> file_;
  Clock clock_;
  TableLayout layout_;
  Router router_;
  Bytes page_size_;
  std::size_t window_;
  std::unique_ptr<detail::TraceSource> rows_;
  detail::TraceColumns columns_;
  detail::TraceRow row_;
  std::uint64_t count_ = 0;
  detail::NearlySorted<Waiting> waiting_;
  Arrival current_;
  std::vector<Cycles> latest_ = std::vector<Cycles>(max_gpus);
};

}  // namespace ratsim
