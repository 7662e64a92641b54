#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <protozero/pbf_reader.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "ratsim/core/error.hpp"
#include "ratsim/workload/chakra/trace.hpp"

// protozero only asserts a field's wire type, so each case here names both the number and the type.
namespace ratsim::chakra::detail {

using Wire = protozero::pbf_wire_type;

[[nodiscard]] constexpr std::uint32_t field(std::uint32_t number, Wire wire = Wire::varint) {
  return protozero::tag_and_type(number, wire);
}
[[nodiscard]] constexpr std::uint32_t bytes_field(std::uint32_t number) {
  return field(number, Wire::length_delimited);
}

[[nodiscard]] inline protozero::pbf_reader fields_of(std::string_view message) {
  return {message.data(), message.size()};
}

[[nodiscard]] inline std::string_view bytes_of(protozero::pbf_reader& reader) {
  const protozero::data_view view = reader.get_view();
  return {view.data(), view.size()};
}

/// Adds the current field of a repeated number, packed or not.
inline void append_numbers(protozero::pbf_reader& reader, std::vector<std::uint64_t>& numbers) {
  if (reader.wire_type() == Wire::varint) {
    numbers.push_back(reader.get_uint64());
  } else if (reader.wire_type() == Wire::length_delimited) {
    for (const std::uint64_t number : reader.get_packed_uint64()) {
      numbers.push_back(number);
    }
  } else {
    reader.skip();
  }
}

/// Empty, and the field is still unread, unless it is one of an attribute's integer kinds.
[[nodiscard]] inline std::optional<std::int64_t> integer_of(protozero::pbf_reader& reader) {
  switch (reader.tag_and_type()) {
    case field(7):
      return reader.get_int32();
    case field(9):
    case field(11):
    case field(13):
    case field(27):
      return reader.get_int64();
    case field(15):
    case field(17):
      return reader.get_sint64();
    case field(19, Wire::fixed32):
      return reader.get_fixed32();
    case field(23, Wire::fixed32):
      return reader.get_sfixed32();
    case field(21, Wire::fixed64):
    case field(25, Wire::fixed64):
      return reader.get_sfixed64();
    default:
      return std::nullopt;
  }
}

struct Attribute {
  std::string_view name{};
  bool has_value = false;
  std::optional<std::int64_t> integer{};
  std::optional<std::string_view> text{};
  std::string_view bool_list{};

  [[nodiscard]] std::int64_t any_integer() const {
    if (!integer) {
      throw InputError(fmt::format("{} is not an integer", name));
    }
    return *integer;
  }

  [[nodiscard]] std::uint64_t whole(std::int64_t most = std::numeric_limits<std::int64_t>::max()) const {
    const std::int64_t value = any_integer();
    if (value < 0 || value > most) {
      throw InputError(fmt::format("{} is {}, which is not from 0 to {}", name, value, most));
    }
    return static_cast<std::uint64_t>(value);
  }

  [[nodiscard]] GpuId rank() const { return static_cast<GpuId>(whole(std::numeric_limits<GpuId>::max())); }

  /// A bit for each false entry of its list.
  [[nodiscard]] std::uint32_t false_entries() const {
    std::vector<std::uint64_t> flags;
    for (protozero::pbf_reader list = fields_of(bool_list); list.next(1);) {
      append_numbers(list, flags);
    }
    std::uint32_t bits = 0;
    for (std::size_t at = 0; at < std::min<std::size_t>(flags.size(), 32); ++at) {
      bits |= flags[at] == 0 ? 1U << at : 0;
    }
    return bits;
  }
};

[[nodiscard]] inline Attribute decode_attribute(std::string_view message) {
  Attribute attribute;
  for (protozero::pbf_reader reader = fields_of(message); reader.next();) {
    attribute.has_value = attribute.has_value || (reader.tag() >= 3 && reader.tag() <= 32);
    if (reader.tag_and_type() == bytes_field(1)) {
      attribute.name = bytes_of(reader);
    } else if (reader.tag_and_type() == bytes_field(29) || reader.tag_and_type() == bytes_field(31)) {
      attribute.text = bytes_of(reader);
    } else if (reader.tag_and_type() == bytes_field(28)) {
      attribute.bool_list = bytes_of(reader);
    } else if (const std::optional<std::int64_t> integer = integer_of(reader)) {
      attribute.integer = integer;
    } else {
      reader.skip();
    }
  }
  return attribute;
}

inline void apply_communication(const Attribute& attribute, Node& node) {
  const std::string_view name = attribute.name;
  if (name == "comm_size") {
    node.size = Bytes(attribute.whole());
  } else if (name == "msg_chunk_cnt") {
    node.counts_chunks = true;
  } else if (node.type == NodeType::collective) {
    // One converter gives sends and receives a comm_type too, in which it repeats their node type.
    if (name == "comm_type") {
      node.comm_type = static_cast<CommType>(attribute.whole(static_cast<std::int64_t>(CommType::barrier)));
    } else if (name == "pg_name" || (name == "comm_group" && node.group.empty())) {
      node.group = attribute.text ? std::string(*attribute.text) : std::to_string(attribute.any_integer());
    } else if (name == "involved_dim") {
      node.omitted_dimensions = attribute.false_entries();
    }
  } else if (name == "comm_src") {
    node.source = attribute.rank();
  } else if (name == "comm_dst") {
    node.destination = attribute.rank();
  } else if (name == "comm_tag") {
    node.tag = attribute.any_integer();
  }
}

/// The node's type must be known. What it has no use for is not checked.
inline void apply_attribute(const Attribute& attribute, Node& node) {
  if (!attribute.has_value) {
    return;
  }
  if (attribute.name == "is_cpu_op") {
    node.on_host = attribute.any_integer() != 0;
  } else if (attribute.name == "stream" || (attribute.name == "tid" && !node.stream)) {
    // Older PyTorch converters give a kernel's stream as its thread.
    node.stream = attribute.any_integer();
  } else if (node.type == NodeType::compute && attribute.name == "num_ops") {
    node.operations = attribute.whole();
  } else if (node.type > NodeType::compute) {
    apply_communication(attribute, node);
  }
}

/// Fills `node` as it goes, so that an error can name it. Returns its `inputs.values`.
[[nodiscard]] inline std::string_view decode_node(std::string_view record, Node& node) {
  constexpr std::size_t longest_name = 64;
  std::uint64_t type = 0;
  std::uint64_t microseconds = 0;
  std::string_view inputs;
  for (protozero::pbf_reader reader = fields_of(record); reader.next();) {
    switch (reader.tag_and_type()) {
      case field(1):
        node.id = reader.get_uint64();
        break;
      case bytes_field(2):
        node.name = bytes_of(reader).substr(0, longest_name);
        break;
      case field(3):
        type = reader.get_uint64();
        break;
      case field(4):
      case bytes_field(4):
        append_numbers(reader, node.after_control);
        break;
      case field(5):
      case bytes_field(5):
        append_numbers(reader, node.after);
        break;
      case field(6):
        node.recorded_start = reader.get_uint64();
        break;
      case field(7):
        microseconds = reader.get_uint64();
        break;
      case bytes_field(8):
        inputs = bytes_of(reader);
        break;
      default:
        reader.skip();
    }
  }
  if (type > static_cast<std::uint64_t>(NodeType::collective)) {
    throw InputError(fmt::format("node type {} is unknown", type));
  }
  if (microseconds > static_cast<std::uint64_t>(Picoseconds(max_ticks) / 1_us)) {
    throw InputError(fmt::format("a duration of {} us is more than can be simulated", microseconds));
  }
  node.type = static_cast<NodeType>(type);
  node.duration = 1_us * microseconds;
  for (protozero::pbf_reader reader = fields_of(record); reader.next(10, Wire::length_delimited);) {
    apply_attribute(decode_attribute(bytes_of(reader)), node);
  }
  if (node.on_host || node.type <= NodeType::metadata) {
    node.stream.reset();
  }
  protozero::pbf_reader values = fields_of(node.type == NodeType::metadata ? inputs : "");
  return values.next(1, Wire::length_delimited) ? bytes_of(values) : "";
}

/// The `schema` attribute of a file's first record.
[[nodiscard]] inline std::string decode_schema(std::string_view record) {
  constexpr std::size_t longest = 64;
  std::string schema;
  for (protozero::pbf_reader reader = fields_of(record); reader.next(2, Wire::length_delimited);) {
    if (const Attribute attribute = decode_attribute(bytes_of(reader)); attribute.name == "schema") {
      schema = attribute.text.value_or("").substr(0, longest);
    }
  }
  return schema;
}

}  // namespace ratsim::chakra::detail
