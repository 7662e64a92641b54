#pragma once

#include <istream>
#include <memory>
#include <string>

#include "ratsim/core/linkage.hpp"
#include "ratsim/workload/chakra/trace.hpp"

// The output of `NCCL_DEBUG=INFO`. docs/logs.md has the rules.
namespace ratsim::nccl {
namespace detail {
class LoggedCalls;
}  // namespace detail

/// Reads the logs of one run: one file for all its processes, or a file for each. It keeps only the calls.
class LogReader {
 public:
  RATSIM_INLINE LogReader();

  /// `name` stands for the stream in messages.
  RATSIM_INLINE void read(std::istream& stream, const std::string& name);

  /// For `chakra::to_workload`.
  [[nodiscard]] RATSIM_INLINE chakra::Trace trace() &&;

 private:
  std::shared_ptr<detail::LoggedCalls> calls_;
  std::string first_name_;
};

}  // namespace ratsim::nccl

#ifndef RATSIM_COMPILED
#include "ratsim/io/nccl_log_reader-inl.hpp"
#endif
