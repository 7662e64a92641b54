#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <string>
#include <string_view>

#include "ratsim/io/workload_library.hpp"

// Files that users may well try, and what to do with each.
namespace ratsim {
namespace detail {

struct UnsupportedFile {
  std::string_view start;
  /// Its first bytes hold all of these, and not `unless`.
  std::array<std::string_view, 2> marks;
  std::string_view what;
  std::string_view unless{};
};

inline constexpr std::string_view record_instead =
    "record the job with PyTorch's profiler, or with NCCL_DEBUG=INFO and NCCL_DEBUG_SUBSYS=INIT,COLL";

inline constexpr std::array<UnsupportedFile, 9> unsupported_files = {{
    {"",
     {"algbw", "busbw"},
     "the output of nccl-tests, which has times and no traffic; give it to 'ratsim calibrate'",
     "opCount"},
    {"",
     {R"("ctrl_deps")", R"("nodes")"},
     "a PyTorch execution trace; run the profiler's trace instead, or join the two with chakra_trace_link "
     "and chakra_converter"},
    {"",
     {R"("profiling_name")", R"("entries")"},
     "a dump of PyTorch's flight recorder, which lacks the sizes of splits; {}"},
    {"\x80",
     {"profiling_name", "entries"},
     "a dump of PyTorch's flight recorder, which lacks the sizes of splits; {}"},
    {"",
     {R"("coll_perf")", R"("n_ranks")"},
     "the output of NCCL's inspector, which leaves out small calls; {}"},
    {"",
     {R"("p2p_perf")", R"("n_ranks")"},
     "the output of NCCL's inspector, which leaves out small calls; {}"},
    {"", {"globalRank :", "opCount :"}, "a replay file of RCCL; RCCL writes the same log as NCCL, so {}"},
    {"NVIDIA Tegra Profiler Report", {}, "a report of Nsight Systems; {}"},
    {"SQLite format 3", {}, "a database, such as Nsight Systems exports; {}"},
}};

/// Null if it is none of them.
[[nodiscard]] inline const UnsupportedFile* unsupported_kind(WorkloadLibrary& library,
                                                             const std::string& path) {
  const std::string head = library.first_bytes(path);
  const auto holds = [&](std::string_view mark) { return head.find(mark) != std::string::npos; };
  const auto* const found = std::ranges::find_if(unsupported_files, [&](const UnsupportedFile& kind) {
    return head.starts_with(kind.start) && std::ranges::all_of(kind.marks, holds) &&
           (kind.unless.empty() || !holds(kind.unless));
  });
  return found == unsupported_files.end() ? nullptr : found;
}

}  // namespace detail

/// It only refuses, and says what the file is.
[[nodiscard]] inline WorkloadFormat unsupported_format() {
  const auto refuse = [](WorkloadLibrary& library, const std::string& path) {
    if (const detail::UnsupportedFile* kind = detail::unsupported_kind(library, path)) {
      throw InputError(fmt::format("{}: is {}", shown_path(path),
                                   fmt::format(fmt::runtime(kind->what), detail::record_instead)));
    }
    return false;
  };
  return {"", refuse, [](OptionReader& /*given*/) { return WorkloadFormat::Import(); }};
}

}  // namespace ratsim
