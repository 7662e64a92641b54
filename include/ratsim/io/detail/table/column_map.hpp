#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ratsim/core/detail/strings.hpp"
#include "ratsim/core/error.hpp"
#include "ratsim/io/detail/table/column_name.hpp"

namespace ratsim::detail {

/// Where a header has a column, and how it has named it.
struct ColumnPlace {
  std::size_t position = 0;
  std::string name{};
  ColumnMatch match{};
};

/// Which of a format's columns each name of a header stands for.
class ColumnMap {
 public:
  ColumnMap() = default;

  ColumnMap(std::span<const Column> columns, std::span<const std::string_view> names)
      : columns_(columns),
        places_(columns.size()),
        names_(names.begin(), names.end()),
        clashes_(columns.size()) {
    for (std::size_t position = 0; position < names.size(); ++position) {
      const ColumnName name(names[position]);
      for (std::size_t column = 0; column < columns.size(); ++column) {
        if (const std::optional<ColumnMatch> match = name.match(columns[column])) {
          place(column, {.position = position, .name = names_[position], .match = *match});
          break;
        }
      }
    }
  }

  [[nodiscard]] const std::optional<ColumnPlace>& operator[](std::size_t column) const {
    return places_[column];
  }
  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }

  [[nodiscard]] std::size_t known() const {
    return places_.size() - static_cast<std::size_t>(std::ranges::count_if(
                                places_, [](const std::optional<ColumnPlace>& at) { return !at; }));
  }

  [[nodiscard]] std::optional<std::size_t> column_at(std::size_t position) const {
    for (std::size_t column = 0; column < places_.size(); ++column) {
      if (places_[column] && places_[column]->position == position) {
        return column;
      }
    }
    return std::nullopt;
  }

  /// The names of those among the first `required` columns that the header lacks.
  [[nodiscard]] std::vector<std::string_view> missing(std::size_t required) const {
    std::vector<std::string_view> names;
    for (std::size_t column = 0; column < required; ++column) {
      if (!places_[column]) {
        names.push_back(columns_[column].name);
      }
    }
    return names;
  }

  /// Refuses two names for one column, and an unknown name that may mean a column which is missing.
  void check() const {
    for (const std::string& clash : clashes_) {
      if (!clash.empty()) {
        throw InputError(clash);
      }
    }
    for (std::size_t position = 0; position < names_.size(); ++position) {
      if (!column_at(position)) {
        check_unknown(names_[position]);
      }
    }
  }

 private:
  /// A column's own name wins over a synonym, which is then one more unknown column.
  void place(std::size_t column, const ColumnPlace& found) {
    const std::optional<std::size_t> rival = holder_of(columns_[column].name);
    if (rival && places_[*rival]->match.exact == found.match.exact) {
      const std::string& first = places_[*rival]->name;
      clashes_[*rival] =
          lower_case(first) == lower_case(found.name)
              ? fmt::format("the column {} appears twice", columns_[column].name)
              : fmt::format("the columns {} and {} mean the same; keep one", quote(first), quote(found.name));
    } else if (!rival || found.match.exact) {
      if (rival) {
        places_[*rival].reset();
        clashes_[*rival].clear();
      }
      places_[column] = found;
    }
  }

  /// The column of this name if the header has it, or else its alternative.
  [[nodiscard]] std::optional<std::size_t> holder_of(std::string_view name) const {
    for (std::size_t column = 0; column < columns_.size(); ++column) {
      if (places_[column] && (columns_[column].name == name || columns_[column].alternative == name)) {
        return column;
      }
    }
    return std::nullopt;
  }

  void check_unknown(const std::string& text) const {
    const ColumnName name(text);
    // Beside npa, `src_addr` is a second address and not a GPU.
    if (std::ranges::any_of(columns_, [&](const Column& column) {
          return holder_of(column.name) && name.ends_in_hint_at(column);
        })) {
      return;
    }
    for (const Column& column : columns_) {
      const bool needed = column.needed_by.empty() || holder_of(column.needed_by);
      if (needed && !holder_of(column.name) && name.hints_at(column)) {
        throw InputError(fmt::format(
            "the column {} may mean {}, which is missing; if so, name it {}, and if not, remove it",
            quote(text), column.name, spellings_of(column)));
      }
    }
  }

  [[nodiscard]] static std::string spellings_of(const Column& column) {
    constexpr std::string_view units = "time_ns, time_us, time_ms or time_s, by its unit";
    if (!column.alternative.empty()) {
      return fmt::format("{}, {}", column.is_time() ? column.alternative : column.name, units);
    }
    return std::string(column.is_time() ? units : column.name);
  }

  std::span<const Column> columns_;
  std::vector<std::optional<ColumnPlace>> places_;
  std::vector<std::string> names_;
  /// For each column, why its names clash, if they do.
  std::vector<std::string> clashes_;
};

}  // namespace ratsim::detail
