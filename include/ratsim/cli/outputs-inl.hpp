#pragma once

#include "ratsim/cli/outputs.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <filesystem>
#include <iostream>
#include <utility>

namespace ratsim::cli {

// A signal handler can reach only what is global. Each name is complete before the handler is installed.
inline std::array<std::string, 4> partial_files;

extern "C" inline void remove_partial_files(int signal) {
  for (const std::string& path : partial_files) {
    unlink(path.c_str());
  }
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

inline void remove_on_signal(std::size_t slot, const std::filesystem::path& path) {
  partial_files.at(slot) = path.string();
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGPIPE}) {
    if (std::signal(signal, remove_partial_files) == SIG_IGN) {
      std::signal(signal, SIG_IGN);
    }
  }
}

inline bool same_file(const std::filesystem::path& a, const std::filesystem::path& b) {
  namespace fs = std::filesystem;
  std::error_code error;
  if (fs::exists(a, error)) {
    return fs::is_regular_file(a, error) && fs::equivalent(a, b, error);
  }
  return fs::weakly_canonical(fs::absolute(a, error), error) ==
             fs::weakly_canonical(fs::absolute(b, error), error) &&
         !error;
}

/// Whether the path is this descriptor, or the file that it is redirected to. Opening that a second time
/// would overwrite what the descriptor writes.
inline bool leads_to(const std::string& path, const std::string& descriptor) {
  const OutputTarget target = output_target(path);
  return target.descriptor ? target.path.filename() == descriptor : same_file(path, "/dev/fd/" + descriptor);
}

RATSIM_INLINE std::ostream* Outputs::open(std::string_view flag, const std::optional<std::string>& path) {
  if (!path) {
    return nullptr;
  }
  if (*path == "-" || leads_to(*path, "1")) {
    if (std::exchange(standard_output_taken_, true)) {
      throw InputError(fmt::format("{}: only one file can go to standard output", flag));
    }
    return &std::cout;
  }
  if (leads_to(*path, "2")) {
    return &std::clog;
  }
  for (const std::string& other : taken_) {
    if (!other.empty() && same_file(*path, other == "-" ? "/dev/stdin" : other)) {
      throw InputError(fmt::format("{}: {} is also an input or another output of this command", flag, *path));
    }
  }
  taken_.push_back(*path);
  OutputFile& file = files_.emplace_back(*path);
  remove_on_signal(files_.size() - 1, file.partial_path());
  const std::optional<Compression> compression = compression_of(*path);
  return compression ? &packed_.emplace_back(file.stream(), *compression, *path) : &file.stream();
}

RATSIM_INLINE std::ostream* Outputs::open_settings(std::string_view flag,
                                                   const std::optional<std::string>& path) {
  if (path && compression_of(*path)) {
    throw InputError(
        fmt::format("{}: {} would be compressed, and settings are read only as plain text", flag, *path));
  }
  return open(flag, path);
}

RATSIM_INLINE void Outputs::check() const {
  for (const OutputFile& file : files_) {
    file.check();
  }
  if (!std::cout) {
    throw OutputError("standard output cannot be written");
  }
}

RATSIM_INLINE void Outputs::finish(std::string_view result) {
  for (PackedStream& stream : packed_) {
    stream.close();
  }
  for (OutputFile& file : files_) {
    file.stream().flush();
  }
  check();
  for (OutputFile& file : files_) {
    file.commit();
  }
  (standard_output_taken_ ? std::cerr : std::cout) << result;
  std::cout.flush();
  check();
}

}  // namespace ratsim::cli
