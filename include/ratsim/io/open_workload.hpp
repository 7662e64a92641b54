#pragma once

// Needs pugixml, protozero and zlib: link to ratsim::workloads.
#include <istream>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "ratsim/io/formats/chakra.hpp"
#include "ratsim/io/formats/jobs.hpp"
#include "ratsim/io/formats/logs.hpp"
#include "ratsim/io/formats/msccl.hpp"
#include "ratsim/io/formats/mscclpp.hpp"
#include "ratsim/io/formats/transfer_table.hpp"
#include "ratsim/io/formats/unsupported.hpp"
#include "ratsim/io/gzip.hpp"
#include "ratsim/io/workload_library.hpp"

namespace ratsim {

/// One that knows every format, gzipped or not.
[[nodiscard]] inline WorkloadLibrary workload_library(LibraryOptions options = {}) {
  return {{unsupported_format(), pytorch_profile_format(), nccl_log_format(), chakra::workload_format(),
           msccl::workload_format(), jobs_format(), mscclpp::workload_format(), transfer_table_format()},
          [](std::istream& bytes, const std::string& name) -> std::unique_ptr<std::istream> {
            return std::make_unique<GzipStream>(bytes, name);
          },
          std::move(options)};
}

/// Opens what `ratsim run` can: a generator by its name, or a file by its content.
[[nodiscard]] inline Imported open_workload(const WorkloadSpec& spec, const Config& config = {}) {
  std::vector<std::string> notes;
  const auto keep = [&](const std::vector<std::string>& more) {
    notes.insert(notes.end(), more.begin(), more.end());
  };
  Workload workload = workload_library({.on_notes = keep}).open(spec, config);
  return {std::move(workload), std::move(notes)};
}

}  // namespace ratsim
