#pragma once

#include <fmt/format.h>

#include <cerrno>
#include <filesystem>
#include <fstream>
#include <ostream>
#include <random>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

#include "ratsim/core/error.hpp"

namespace ratsim {

/// Where writing to a path leads.
struct OutputTarget {
  /// The end of its chain of links, which need not exist.
  std::filesystem::path path;
  /// Whether that is an open descriptor, as for /dev/stdout. Its file name is then the descriptor's number.
  bool descriptor = false;
};

[[nodiscard]] inline OutputTarget output_target(std::filesystem::path path) {
  namespace fs = std::filesystem;
  constexpr int most_links = 40;
  std::error_code error;
  for (int links = 0; links < most_links; ++links) {
    if (fs::equivalent(fs::absolute(path, error).parent_path(), "/dev/fd", error)) {
      return {path, true};
    }
    const fs::path next = fs::read_symlink(path, error);
    if (error) {
      return {path};
    }
    path = path.parent_path() / next;
  }
  throw InputError(fmt::format("{}: cannot be written: its links form a loop", path.string()));
}

/// A file that appears whole or not at all. It is written beside its place and renamed by `commit`, and keeps
/// the mode of the file that it replaces. A pipe, a device or an open descriptor is appended to directly.
class OutputFile {
 public:
  explicit OutputFile(const std::filesystem::path& path) : name_(path) {
    namespace fs = std::filesystem;
    std::error_code error;
    const fs::file_status status = fs::status(path, error);
    if (path.empty() || fs::is_directory(status)) {
      throw InputError(fmt::format("'{}' is not the name of a file", path.string()));
    }
    const OutputTarget target = output_target(path);
    target_ = target.path;
    if (!target.descriptor && (!fs::exists(status) || fs::is_regular_file(status))) {
      partial_ = target_.parent_path() / fmt::format(".ratsim-{:08x}.partial", std::random_device()());
    }
    stream_.open(partial_.empty() ? target_ : partial_, std::ios::binary | std::ios::app);
    if (!stream_) {
      throw InputError(failure(std::error_code(errno, std::generic_category())));
    }
    if (!partial_.empty() && fs::exists(status)) {
      fs::permissions(partial_, status.permissions(), error);
    }
  }

  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;

  ~OutputFile() {
    std::error_code ignored;
    if (!partial_.empty()) {
      std::filesystem::remove(partial_, ignored);
    }
  }

  [[nodiscard]] std::ostream& stream() { return stream_; }

  /// Where the data is until `commit`; empty if it is written directly.
  [[nodiscard]] const std::filesystem::path& partial_path() const { return partial_; }

  /// Throws OutputError if a write has failed, so that a long run can stop early.
  void check() const {
    if (!stream_) {
      throw OutputError(failure(std::error_code(errno, std::generic_category())));
    }
  }

  void commit() {
    stream_.close();
    check();
    std::error_code error;
    if (!partial_.empty()) {
      std::filesystem::rename(partial_, target_, error);
    }
    if (error) {
      throw OutputError(failure(error));
    }
    partial_.clear();
  }

  /// The same, but a file that is already there wins, even against another process.
  void commit_unless_present() {
    stream_.flush();
    check();
    std::error_code error;
    std::filesystem::create_hard_link(partial_, target_, error);
    // Some file systems have no hard links.
    if (error && !std::filesystem::exists(target_, error)) {
      commit();
    }
  }

 private:
  [[nodiscard]] std::string failure(std::error_code error) const {
    return fmt::format("{}: cannot be written: {}", name_.string(), error.message());
  }

  std::filesystem::path name_;
  std::filesystem::path target_;
  std::filesystem::path partial_;
  std::ofstream stream_;
};

/// Whole or not at all.
inline void write_file(const std::filesystem::path& path, std::string_view text) {
  OutputFile file(path);
  file.stream() << text;
  file.commit();
}

}  // namespace ratsim
