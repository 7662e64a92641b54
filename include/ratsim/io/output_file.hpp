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

/// A file that appears whole or not at all. It is written beside its place and renamed by `commit`.
/// A pipe or a device is written directly.
class OutputFile {
 public:
  explicit OutputFile(const std::filesystem::path& path) : name_(path), target_(path) {
    namespace fs = std::filesystem;
    std::error_code error;
    const fs::file_status status = fs::status(path, error);
    if (path.empty() || fs::is_directory(status)) {
      throw InputError(fmt::format("'{}' is not the name of a file", path.string()));
    }
    // /dev/stdout may lead to a regular file, which others then have open.
    const bool descriptor = path.parent_path() == "/dev" || path.parent_path().filename() == "fd";
    if (!descriptor && (!fs::exists(status) || fs::is_regular_file(status))) {
      // Writing through a link must not replace the link.
      const fs::path resolved = fs::weakly_canonical(path, error);
      target_ = error ? path : resolved;
      partial_ = target_.parent_path() / fmt::format(".ratsim-{:08x}.partial", std::random_device()());
    }
    stream_.open(partial_.empty() ? target_ : partial_, std::ios::binary);
    if (!stream_) {
      throw InputError(failure(std::error_code(errno, std::generic_category())));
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
