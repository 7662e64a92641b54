#pragma once

#include <fmt/format.h>
#include <boost/endian/conversion.hpp>
#include <boost/locale/encoding_utf.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <istream>
#include <optional>
#include <sstream>
#include <string>
#include <string_view>
#include <utility>

#include "ratsim/core/error.hpp"
#include "ratsim/io/input_file.hpp"

namespace ratsim::detail {

/// Reads a stream as UTF-8, block by block. A byte-order mark, which is dropped, may say that it is UTF-16.
class TextDecoder {
 public:
  TextDecoder(std::istream& stream, std::string name) : stream_(&stream), name_(std::move(name)) {}

  [[nodiscard]] const std::string& name() const { return name_; }

  /// Returns false at the end of the stream.
  bool append_block(std::string& text) {
    block_.resize(block_size);
    stream_->read(block_.data(), block_size);
    if (stream_->bad()) {
      refuse("cannot be read");
    }
    block_.resize(static_cast<std::size_t>(stream_->gcount()));
    const std::string_view bytes = std::exchange(at_start_, false) ? after_mark() : block_;
    const std::size_t old_size = text.size();
    if (utf16_) {
      text.append(from_utf16(bytes));
    } else {
      text.append(bytes);
    }
    if (text.find('\0', old_size) != std::string::npos) {
      refuse(
          "holds zero bytes, so it is not a text file, or is UTF-16 with no byte-order mark; save it as "
          "UTF-8");
    }
    return !block_.empty();
  }

 private:
  static constexpr std::streamsize block_size = 65536;

  [[noreturn]] void refuse(std::string_view cause) const {
    throw InputError(fmt::format("{}: {}", name_, cause));
  }

  std::string_view after_mark() {
    const std::string_view bytes = block_;
    if (bytes.starts_with("\x1f\x8b")) {
      refuse("is compressed with gzip; unpack it, or pipe it in through zcat");
    }
    if (bytes.starts_with("\xfd"
                          "7zXZ") ||
        bytes.starts_with("\x28\xb5\x2f\xfd")) {
      refuse("is compressed with xz or zstd, which only a trace may be; unpack it");
    }
    if (bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff")) {
      utf16_ = bytes.front() == '\xfe' ? boost::endian::order::big : boost::endian::order::little;
      return bytes.substr(2);
    }
    return bytes.substr(bytes.starts_with("\xef\xbb\xbf") ? 3 : 0);
  }

  /// Half a character at the end of a block is skipped. No number or known name can hold such a character.
  [[nodiscard]] std::string from_utf16(std::string_view bytes) const {
    if (bytes.size() % 2 != 0) {
      refuse("is cut off in the middle of a UTF-16 character, or is not a text file");
    }
    std::u16string units(bytes.size() / 2, u'\0');
    std::memcpy(units.data(), bytes.data(), bytes.size());
    for (char16_t& unit : units) {
      boost::endian::conditional_reverse_inplace(unit, *utf16_, boost::endian::order::native);
    }
    return boost::locale::conv::utf_to_utf<char>(units);
  }

  std::istream* stream_;
  std::string name_;
  std::string block_;
  bool at_start_ = true;
  /// The byte order, if the stream is UTF-16.
  std::optional<boost::endian::order> utf16_;
};

/// For formats that are parsed in one piece.
inline void check_text_size(std::uintmax_t bytes, const std::string& name) {
  if (bytes > std::uintmax_t{1} << 30U) {
    throw InputError(fmt::format("{}: is larger than 1GiB", name));
  }
}

/// Spares reading what would be refused in the end, if the stream can tell its size.
inline void check_text_size(std::istream& stream, const std::string& name) {
  const auto seek = [&](std::streamoff offset, std::ios::seekdir from) -> std::streamoff {
    return stream.rdbuf()->pubseekoff(offset, from, std::ios::in);
  };
  if (const std::streamoff here = seek(0, std::ios::cur); here >= 0) {
    const std::streamoff end = seek(0, std::ios::end);
    seek(here, std::ios::beg);
    check_text_size(static_cast<std::uintmax_t>(std::max(end, here) - here), name);
  }
}

[[nodiscard]] inline std::string read_text(std::istream& stream, const std::string& name) {
  check_text_size(stream, name);
  TextDecoder decoder(stream, name);
  std::string text;
  while (decoder.append_block(text)) {
    check_text_size(text.size(), name);
  }
  // The parsers of JSON and YAML do not take a lone carriage return as the end of a line.
  for (std::size_t at = text.find('\r'); at != std::string::npos; at = text.find('\r', at + 1)) {
    text[at] = text[at + 1] == '\n' ? '\r' : '\n';
  }
  return text;
}

/// Empty if the bytes are not text.
[[nodiscard]] inline std::string text_in(std::string_view bytes) {
  std::istringstream stream{std::string(bytes)};
  try {
    return read_text(stream, "");
  } catch (const InputError&) {
    return "";
  }
}

[[nodiscard]] inline std::string read_text(const std::filesystem::path& path) {
  std::ifstream stream = open_input(path);
  return read_text(stream, path.string());
}

}  // namespace ratsim::detail
