#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <istream>
#include <optional>
#include <queue>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "ratsim/core/detail/checks.hpp"
#include "ratsim/core/parse.hpp"
#include "ratsim/io/detail/table/access_columns.hpp"
#include "ratsim/io/detail/table/delimited_reader.hpp"
#include "ratsim/io/transfer_table.hpp"
#include "ratsim/mmu/layout.hpp"
#include "ratsim/workload/imported.hpp"

namespace ratsim {
namespace detail {

class TransferTableReader {
 public:
  TransferTableReader(std::istream& stream, const std::string& name, std::span<const std::string> names)
      : table_(stream, name,
               {.name = "transfers",
                .version = 1,
                .columns = columns,
                .required = 4,
                .may_be_left_off = "after",
                .takes_names = true},
               names) {}

  [[nodiscard]] Imported read(const TableLayout& layout, std::optional<GpuId> gpus) {
    GpuId needed = 2;
    while (table_.next()) {
      rows_.push_back(parse_row(layout, gpus.value_or(max_gpus)));
      needed = std::max({needed, rows_.back().transfer.source + 1, rows_.back().transfer.destination + 1});
    }
    if (rows_.empty()) {
      table_.refuse("the table has no transfers");
    }
    link_rows();
    return {.workload = build(gpus.value_or(needed)), .notes = table_.notes()};
  }

 private:
  enum Field : std::uint8_t { src, dst, npa, bytes, op, time_ns, id, after, tenant };
  static constexpr Column id_column = {.name = "id",
                                       .type = ColumnType::text,
                                       .synonyms = "transferid",
                                       .hints = "id name label task step index idx key no number",
                                       .needed_by = "after"};
  static constexpr std::array<Column, 9> columns = {src_column,   dst_column,   npa_column,
                                                    bytes_column, op_column,    time_column,
                                                    id_column,    after_column, tenant_column};

  struct Row {
    Transfer transfer;
    std::size_t line;
    std::string after_ids;
    std::vector<std::size_t> waits_for{};
    std::vector<std::size_t> waiters{};
  };

  [[nodiscard]] Row parse_row(const TableLayout& layout, GpuId gpus) {
    const auto parse_gpu = [&](std::string_view text) {
      const auto gpu = parse_as<GpuId>(text);
      check_gpu(gpu, gpus);
      return gpu;
    };
    const Transfer transfer{
        .source = table_.field(src, parse_gpu),
        .destination = table_.field(dst, parse_gpu),
        .npa = table_.address(npa),
        .bytes = table_.size(bytes),
        .op = table_.text(op).empty() ? Op::store : table_.field(op, parse_op_cell),
        .tenant = table_.text(tenant).empty() ? TenantId{0} : table_.field(tenant, parse_as<TenantId>),
        .earliest = table_.text(time_ns).empty() ? 0_ps : table_.time(time_ns)};
    try {
      layout.check(transfer.npa, transfer.bytes);
    } catch (const InputError& error) {
      table_.refuse(fmt::format("npa: {}", error.what()));
    }
    // With no id column, a row's id is its number from 0.
    if (const std::string name = table_.has(id) ? canonical(table_.text(id)) : std::to_string(rows_.size());
        !name.empty()) {
      if (const auto [first, added] = rows_by_id_.emplace(name, rows_.size()); !added) {
        table_.refuse(
            fmt::format("the id {} is already used on line {}", quote(name), rows_[first->second].line));
      }
    }
    return {.transfer = transfer, .line = table_.line(), .after_ids = std::string(table_.text(after))};
  }

  // A data frame writes 3.0 for 3 in a column that has gaps, as `after` does.
  [[nodiscard]] static std::string canonical(std::string_view name) {
    const bool whole = name.size() > 2 && name.ends_with(".0") &&
                       std::ranges::all_of(name.substr(0, name.size() - 2), is_digit);
    return std::string(name.substr(0, name.size() - (whole ? 2 : 0)));
  }

  /// A data frame writes a list as `['a', 'b']`.
  [[nodiscard]] static std::vector<std::string_view> ids_in(std::string_view cell) {
    return split(cell, cell.starts_with('[') && cell.ends_with(']') ? " \t,;|[]'\"" : " \t,;|");
  }

  void link_rows() {
    for (std::size_t row = 0; row < rows_.size(); ++row) {
      for (const std::string_view name : ids_in(rows_[row].after_ids)) {
        const auto found = rows_by_id_.find(canonical(name));
        if (found == rows_by_id_.end()) {
          table_.refuse_at(rows_[row].line, fmt::format("after: no row has the id {}", quote(name)));
        }
        rows_[row].waits_for.push_back(found->second);
        rows_[found->second].waiters.push_back(row);
      }
    }
  }

  /// Keeps the order of the rows, except that a row goes behind those that it waits for.
  [[nodiscard]] Workload build(GpuId gpus) const {
    Workload workload(gpus);
    std::vector<std::size_t> waiting(rows_.size());
    std::vector<StepId> steps(rows_.size());
    std::priority_queue<std::size_t, std::vector<std::size_t>, std::greater<>> ready;
    for (std::size_t row = 0; row < rows_.size(); ++row) {
      waiting[row] = rows_[row].waits_for.size();
      if (waiting[row] == 0) {
        ready.push(row);
      }
    }
    while (!ready.empty()) {
      const std::size_t row = ready.top();
      ready.pop();
      std::vector<Dependency> dependencies;
      dependencies.reserve(rows_[row].waits_for.size());
      for (const std::size_t awaited : rows_[row].waits_for) {
        dependencies.emplace_back(steps[awaited]);
      }
      steps[row] = workload.add(rows_[row].transfer, dependencies);
      for (const std::size_t waiter : rows_[row].waiters) {
        if (--waiting[waiter] == 0) {
          ready.push(waiter);
        }
      }
    }
    if (workload.size() < rows_.size()) {
      table_.refuse_at(rows_[row_in_cycle(waiting)].line,
                       "after: the row waits for itself, directly or through other rows");
    }
    return workload;
  }

  [[nodiscard]] std::size_t row_in_cycle(const std::vector<std::size_t>& waiting) const {
    std::vector<bool> seen(rows_.size());
    auto row = static_cast<std::size_t>(
        std::ranges::find_if(waiting, [](std::size_t count) { return count > 0; }) - waiting.begin());
    while (!seen[row]) {
      seen[row] = true;
      row = *std::ranges::find_if(rows_[row].waits_for,
                                  [&](std::size_t awaited) { return waiting[awaited] > 0; });
    }
    return row;
  }

  DelimitedReader table_;
  std::vector<Row> rows_;
  std::unordered_map<std::string, std::size_t> rows_by_id_;
};

}  // namespace detail

RATSIM_INLINE Imported read_transfer_table(std::istream& stream, const std::string& name,
                                           const Config& config, std::optional<GpuId> gpus,
                                           const std::vector<std::string>& columns) {
  return detail::TransferTableReader(stream, name, columns).read(TableLayout(config), gpus);
}

}  // namespace ratsim
