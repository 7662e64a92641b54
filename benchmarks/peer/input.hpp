// The text file that says what to simulate. It holds a table of steps:
//
//   pod GPUS CREDITS                              CREDITS may be `unlimited`
//   store SOURCE DESTINATION NPA BYTES EARLIEST   times are in picoseconds
//   delay DURATION EARLIEST
//   after STEP delivered|complete                 the step above waits for this one, counted from 0
//
// or else a trace, in order of cycle:
//
//   trace GPUS
//   CYCLE DESTINATION STATION SOURCE NPA
#pragma once

#include <cstddef>
#include <cstdint>
#include <istream>
#include <limits>
#include <stdexcept>
#include <string>
#include <variant>
#include <vector>

#include "paper.hpp"

namespace peer {

// A delay is a store of no bytes that has a duration.
struct Step {
  Rank source = 0;
  Rank destination = 0;
  Address npa = 0;
  Address bytes = 0;
  Picoseconds duration = 0;
  Picoseconds earliest = 0;
};

struct Dependency {
  StepNumber earlier;
  StepNumber later;
  bool until_delivered;
};

struct StepTable {
  std::size_t gpus = 0;
  std::uint64_t credits = unlimited;
  std::vector<Step> steps;
  std::vector<Dependency> dependencies;
};

struct TraceRow {
  Cycle arrival;
  Address npa;
  Rank source;
  Rank destination;
  std::uint16_t station;
};

struct Trace {
  std::size_t gpus = 0;
  std::vector<TraceRow> rows;
};

class InputReader {
 public:
  explicit InputReader(std::istream& text) : text_(text) {}

  std::variant<StepTable, Trace> read() {
    if (is_first_of("pod", "trace")) {
      return read_table();
    }
    return read_trace();
  }

 private:
  static constexpr std::uint64_t ranks = std::numeric_limits<Rank>::max();
  static constexpr Address addresses = Address{std::numeric_limits<Page>::max()} << Paper::page_shift;

  StepTable read_table() {
    StepTable table;
    table.gpus = below(ranks);
    if ((text_ >> std::ws).peek() == 'u') {
      require(word() == "unlimited", "expected a number of credits");
    } else {
      table.credits = below(unlimited);
      require(table.credits > 0, "a station needs a credit");
    }
    while (!at_end()) {
      const std::string kind = word();
      if (kind == "store") {
        table.steps.push_back(read_store(table.gpus));
      } else if (kind == "delay") {
        table.steps.push_back({.duration = below(never), .earliest = below(never)});
      } else {
        require(kind == "after" && !table.steps.empty(), "expected a step");
        const auto later = static_cast<StepNumber>(table.steps.size() - 1);
        table.dependencies.push_back({.earlier = below<StepNumber>(later),
                                      .later = later,
                                      .until_delivered = is_first_of("delivered", "complete")});
      }
    }
    return table;
  }

  Step read_store(std::size_t gpus) {
    Step step{.source = below<Rank>(gpus), .destination = below<Rank>(gpus), .npa = below(addresses)};
    step.bytes = below(addresses - step.npa);
    step.earliest = below(never);
    return step;
  }

  Trace read_trace() {
    Trace trace;
    trace.gpus = below(ranks);
    while (!at_end()) {
      TraceRow row{};
      row.arrival = below(never / Paper::clock_period);
      row.destination = below<Rank>(trace.gpus);
      row.station = below<std::uint16_t>(Paper::stations);
      row.source = below<Rank>(ranks);
      row.npa = below(addresses);
      require(trace.rows.empty() || trace.rows.back().arrival <= row.arrival, "the trace is out of order");
      trace.rows.push_back(row);
    }
    return trace;
  }

  static void require(bool condition, const char* failure) {
    if (!condition) {
      throw std::runtime_error(failure);
    }
  }

  bool at_end() { return (text_ >> std::ws).eof(); }

  std::string word() {
    std::string next;
    text_ >> next;
    return next;
  }

  bool is_first_of(const std::string& first, const std::string& second) {
    const std::string next = word();
    if (next != first && next != second) {
      throw std::runtime_error("expected " + first + " or " + second);
    }
    return next == first;
  }

  template <typename Number = std::uint64_t>
  Number below(std::uint64_t limit) {
    std::uint64_t number = 0;
    require(text_ >> number && number < limit, "a number is missing or out of range");
    return static_cast<Number>(number);
  }

  std::istream& text_;
};

}  // namespace peer
