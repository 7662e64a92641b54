#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <protozero/exception.hpp>
#include <protozero/varint.hpp>
#include <string_view>

#include "ratsim/io/detail/chakra/node.hpp"

// A trace has no magic number, so it is known by the shape of its first record.
namespace ratsim::chakra::detail {

/// Takes a length and as much of what it covers as there is.
[[nodiscard]] inline std::string_view take_sized(std::string_view& bytes) {
  const char* cursor = bytes.data();
  const std::uint64_t length = protozero::decode_varint(&cursor, bytes.data() + bytes.size());
  bytes.remove_prefix(static_cast<std::size_t>(cursor - bytes.data()));
  const std::string_view taken = bytes.substr(0, std::min<std::uint64_t>(length, bytes.size()));
  bytes.remove_prefix(taken.size());
  return taken;
}

/// Empty unless the message goes on with that field.
[[nodiscard]] inline std::string_view take_field(std::string_view& message, std::uint32_t number) {
  if (!message.starts_with(static_cast<char>(bytes_field(number)))) {
    return {};
  }
  message.remove_prefix(1);
  return take_sized(message);
}

[[nodiscard]] inline bool is_label(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~'; });
}

/// A version, a named attribute, or both.
[[nodiscard]] inline bool opens_metadata(std::string_view record) {
  if (const std::string_view version = take_field(record, 1); record.empty()) {
    return is_label(version);
  }
  std::string_view attribute = take_field(record, 2);
  return is_label(take_field(attribute, 1));
}

/// Of either schema: in both, a node has an id, a name and then a type in field 3.
[[nodiscard]] inline bool is_node(std::string_view record) {
  constexpr std::uint64_t types = 16;
  bool typed = false;
  try {
    for (protozero::pbf_reader reader = fields_of(record); reader.next();) {
      if (reader.tag_and_type() == field(3)) {
        typed = reader.get_uint64() < types;
      } else if (typed || reader.tag_and_type() == field(1) || reader.tag_and_type() == bytes_field(2)) {
        reader.skip();
      } else {
        return false;
      }
    }
  } catch (const protozero::exception&) {
    return false;
  }
  return typed;
}

/// Leaves out those that text may hold: zero in UTF-16, white space and escape.
[[nodiscard]] constexpr bool is_binary_control(char c) {
  return c > '\0' && c < ' ' && (c < '\t' || c > '\r') && c != '\x1b';
}

[[nodiscard]] inline bool opens_trace(std::string_view bytes) {
  if (std::ranges::none_of(bytes, is_binary_control)) {
    return false;
  }
  try {
    const std::string_view first = take_sized(bytes);
    return first.empty() ? is_node(take_sized(bytes)) : is_node(first) || opens_metadata(first);
  } catch (const protozero::exception&) {
    return false;
  }
}

}  // namespace ratsim::chakra::detail
