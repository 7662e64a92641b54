#pragma once

#include <fmt/format.h>

#include <archive.h>
#include <archive_entry.h>
#include <array>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <new>
#include <optional>
#include <ostream>
#include <streambuf>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "ratsim/core/error.hpp"

// Needs libarchive: link to ratsim::traces.
namespace ratsim {

enum class Compression : std::uint8_t {
  gzip = ARCHIVE_FILTER_GZIP,
  bzip2 = ARCHIVE_FILTER_BZIP2,
  xz = ARCHIVE_FILTER_XZ,
  zstd = ARCHIVE_FILTER_ZSTD,
};

/// What a file's name promises, if anything.
[[nodiscard]] inline std::optional<Compression> compression_of(const std::filesystem::path& name) {
  constexpr std::array<std::pair<std::string_view, Compression>, 4> extensions = {
      {{".gz", Compression::gzip},
       {".bz2", Compression::bzip2},
       {".xz", Compression::xz},
       {".zst", Compression::zstd}}};
  for (const auto& [extension, compression] : extensions) {
    if (name.extension() == extension) {
      return compression;
    }
  }
  return std::nullopt;
}

namespace detail {

class PackingBuffer : public std::streambuf {
 public:
  PackingBuffer(std::ostream& sink, Compression compression, std::string name)
      : sink_(&sink), name_(std::move(name)) {
    const std::unique_ptr<archive_entry, decltype(&archive_entry_free)> entry(archive_entry_new(),
                                                                              archive_entry_free);
    if (!archive_ || !entry) {
      throw std::bad_alloc();
    }
    archive_entry_set_filetype(entry.get(), AE_IFREG);
    check(archive_write_set_format_raw(archive_.get()));
    check(archive_write_add_filter(archive_.get(), static_cast<int>(compression)));
    if (compression == Compression::gzip) {
      // Equal runs then give equal files.
      check(archive_write_set_filter_option(archive_.get(), "gzip", "timestamp", nullptr));
    }
    // Blocks would be padded with zeros, which not every reader passes over.
    check(archive_write_set_bytes_per_block(archive_.get(), 0));
    check(archive_write_open(archive_.get(), this, nullptr, take_block, nullptr));
    check(archive_write_header(archive_.get(), entry.get()));
    setp(input_.data(), input_.data() + input_.size());
  }

  PackingBuffer(const PackingBuffer&) = delete;
  PackingBuffer& operator=(const PackingBuffer&) = delete;
  // Freeing the archive writes its trailer, which would make data that is cut off look whole.
  ~PackingBuffer() override {
    sink_ = nullptr;
    archive_.reset();
  }

  void close() {
    pack();
    check(archive_write_close(archive_.get()));
  }

 protected:
  int_type overflow(int_type next) override {
    pack();
    if (!*sink_) {
      return traits_type::eof();
    }
    return next == traits_type::eof() ? 0 : sputc(traits_type::to_char_type(next));
  }

 private:
  /// A failure shows in the state of the sink, whose owner knows the cause.
  static la_ssize_t take_block(archive* /*writer*/, void* self, const void* block,
                               std::size_t size) noexcept {
    if (std::ostream* const sink = static_cast<PackingBuffer*>(self)->sink_) {
      sink->write(static_cast<const char*>(block), static_cast<std::streamsize>(size));
    }
    return static_cast<la_ssize_t>(size);
  }

  void pack() {
    if (pptr() > pbase()) {
      check(archive_write_data(archive_.get(), pbase(), static_cast<std::size_t>(pptr() - pbase())));
    }
    setp(pbase(), epptr());
  }

  void check(la_ssize_t status) const {
    if (status < 0) {
      const char* const cause = archive_error_string(archive_.get());
      throw OutputError(
          fmt::format("{}: cannot be compressed: {}", name_, cause != nullptr ? cause : "no cause is known"));
    }
  }

  std::ostream* sink_;
  std::string name_;
  std::vector<char> input_ = std::vector<char>(65536);
  std::unique_ptr<archive, decltype(&archive_write_free)> archive_{archive_write_new(), archive_write_free};
};

}  // namespace detail

/// Compresses what is written to it into `sink`, which must outlive it and not throw. The data is whole only
/// after `close`. It fails soon after the sink does.
class PackedStream : public std::ostream {
 public:
  PackedStream(std::ostream& sink, Compression compression, std::string name)
      : std::ostream(nullptr), buffer_(sink, compression, std::move(name)) {
    rdbuf(&buffer_);
  }

  void close() { buffer_.close(); }

 private:
  detail::PackingBuffer buffer_;
};

}  // namespace ratsim
