#pragma once

#include <string>

#include "ratsim/core/linkage.hpp"
#include "ratsim/io/json.hpp"
#include "ratsim/report/report.hpp"
#include "ratsim/report/text_table.hpp"
#include "ratsim/study/search.hpp"

// A search's result for scripts and for people.
namespace ratsim {

[[nodiscard]] RATSIM_INLINE Json to_json(const SearchResult& result);

/// A row for each design that was run.
[[nodiscard]] RATSIM_INLINE TextTable to_table(const SearchResult& result);
[[nodiscard]] RATSIM_INLINE std::string to_csv(const SearchResult& result);

[[nodiscard]] RATSIM_INLINE std::string summary(const SearchResult& result);

[[nodiscard]] RATSIM_INLINE Report report(const SearchResult& result);

}  // namespace ratsim

#ifndef RATSIM_COMPILED
#include "ratsim/study/search_report-inl.hpp"
#endif
