#pragma once

#include <fmt/format.h>

#include <archive.h>
#include <cstddef>
#include <exception>
#include <istream>
#include <memory>
#include <new>
#include <streambuf>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "ratsim/core/error.hpp"
#include "ratsim/io/gzip.hpp"

// Needs libarchive and zlib: link to ratsim::traces.
namespace ratsim {
namespace detail {

/// libarchive does not check gzip's CRC, so it is given bytes that zlib has already unpacked.
class UnpackingBuffer : public std::streambuf {
 public:
  UnpackingBuffer(std::istream& source, std::string name) : source_(source, name), name_(std::move(name)) {
    if (!archive_) {
      throw std::bad_alloc();
    }
    for (const auto support :
         {archive_read_support_filter_xz, archive_read_support_filter_zstd, archive_read_support_filter_bzip2,
          archive_read_support_format_raw, archive_read_support_format_empty}) {
      support(archive_.get());
    }
    check(archive_read_open(archive_.get(), this, nullptr, give_block, nullptr));
    archive_entry* entry = nullptr;
    ended_ = check(archive_read_next_header(archive_.get(), &entry)) == ARCHIVE_EOF;
  }

  [[nodiscard]] std::string_view ahead() {
    sgetc();
    return {gptr(), egptr()};
  }

 protected:
  int_type underflow() override {
    const la_ssize_t size =
        ended_ ? 0 : check(archive_read_data(archive_.get(), output_.data(), output_.size()));
    ended_ = size == 0;
    // libarchive takes a damaged header of a later bzip2 stream for the end of the file.
    if (ended_ && archive_filter_code(archive_.get(), 0) == ARCHIVE_FILTER_BZIP2 &&
        archive_filter_bytes(archive_.get(), -1) < given_) {
      check(ARCHIVE_FATAL);
    }
    setg(output_.data(), output_.data(), output_.data() + size);
    return ended_ ? traits_type::eof() : traits_type::to_int_type(output_.front());
  }

 private:
  static constexpr std::streamsize block_size = 65536;

  /// An exception must not pass through C, so it is kept for `check`.
  static la_ssize_t give_block(archive* /*reader*/, void* self, const void** block) noexcept {
    UnpackingBuffer& own = *static_cast<UnpackingBuffer*>(self);
    try {
      *block = own.input_.data();
      own.given_ += own.source_.read(own.input_.data(), block_size).gcount();
      return own.source_.gcount();
    } catch (...) {
      own.failure_ = std::current_exception();
      return ARCHIVE_FATAL;
    }
  }

  la_ssize_t check(la_ssize_t status) const {
    if (failure_) {
      std::rethrow_exception(failure_);
    }
    if (status < 0) {
      const char* const cause = archive_error_string(archive_.get());
      throw InputError(fmt::format("{}: the compressed data is cut off or damaged{}{}", name_,
                                   cause != nullptr ? ": " : "", cause != nullptr ? cause : ""));
    }
    return status;
  }

  GzipStream source_;
  std::string name_;
  std::vector<char> input_ = std::vector<char>(block_size);
  std::vector<char> output_ = std::vector<char>(block_size);
  std::exception_ptr failure_;
  std::streamsize given_ = 0;
  bool ended_ = false;
  std::unique_ptr<archive, int (*)(archive*)> archive_{archive_read_new(), archive_read_free};
};

}  // namespace detail

/// Like `GzipStream`, and for xz, zstd and bzip2 too.
class UnpackedStream : public std::istream {
 public:
  UnpackedStream(std::istream& source, std::string name)
      : std::istream(nullptr), buffer_(source, std::move(name)) {
    rdbuf(&buffer_);
    exceptions(badbit);
  }

  /// The next bytes, which stay unread. At the start they are 64 KiB, or else all that there are.
  [[nodiscard]] std::string_view ahead() { return buffer_.ahead(); }

 private:
  detail::UnpackingBuffer buffer_;
};

}  // namespace ratsim
