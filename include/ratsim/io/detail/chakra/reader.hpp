#pragma once

#include <fmt/format.h>

#include <cstddef>
#include <cstdint>
#include <istream>
#include <optional>
#include <protozero/exception.hpp>
#include <string>
#include <string_view>
#include <utility>

#include "ratsim/core/parse.hpp"
#include "ratsim/io/detail/chakra/groups_json.hpp"
#include "ratsim/io/detail/chakra/node.hpp"
#include "ratsim/io/detail/chakra/signature.hpp"
#include "ratsim/io/detail/delimited_records.hpp"
#include "ratsim/io/gzip.hpp"

namespace ratsim::chakra::detail {

/// A small gzip file can unpack to a thousand times its size.
struct Limits {
  Bytes record = 64_MiB;
  Bytes file = 4_GiB;
  /// For what is kept of all ranks together.
  Bytes memory = 4_GiB;
};

class RankReader {
 public:
  /// `held` counts the memory of the ranks so far.
  RankReader(std::istream& source, const std::string& name, const Limits& limits, Bytes& held)
      : stream_(source, name), limits_(limits), held_(&held), rank_{.file = name} {}

  [[nodiscard]] Rank read() && {
    if (!next_record()) {
      refuse("is empty");
    }
    if (is_node(record_)) {
      refuse(
          "has no metadata record, as in the Chakra schema of 2023, which is not supported; convert it "
          "again");
    }
    try {
      rank_.schema = decode_schema(record_);
      while (next_record()) {
        add_node();
      }
    } catch (const protozero::exception&) {
      refuse_record("is damaged");
    }
    return std::move(rank_);
  }

 private:
  [[noreturn]] void refuse(std::string_view cause) const {
    throw InputError(fmt::format("{}: {}", rank_.file, cause));
  }

  [[noreturn]] void refuse_record(std::string_view cause) const {
    refuse(fmt::format("record {} {}{}", records_, cause,
                       rank_.nodes.empty() ? ", or this is not a Chakra trace" : ""));
  }

  [[nodiscard]] Bytes read_length() {
    const std::optional<Bytes> length = ratsim::detail::read_record_length(stream_);
    if (!length) {
      refuse_record(stream_.eof() ? "is cut off" : "has a damaged length");
    }
    // The length's own byte counts too, so that empty records cannot go on without end.
    unpacked_ += 1_B;
    return *length;
  }

  [[nodiscard]] bool next_record() {
    if (stream_.peek() == std::istream::traits_type::eof()) {
      return false;
    }
    ++records_;
    const Bytes length = read_length();
    if (length > limits_.record) {
      refuse_record(fmt::format("is larger than {}", to_string(limits_.record)));
    }
    unpacked_ += length;
    if (unpacked_ > limits_.file) {
      refuse(fmt::format("holds more than {}", to_string(limits_.file)));
    }
    if (!ratsim::detail::read_record(stream_, length, record_)) {
      refuse_record("is cut off");
    }
    return true;
  }

  void add_node() {
    if (record_.empty()) {
      refuse_record("is empty");
    }
    Node node;
    std::string_view metadata;
    try {
      metadata = decode_node(record_, node);
      add_metadata_groups(metadata, rank_.file, rank_.groups);
    } catch (const InputError& error) {
      throw InputError(fmt::format("{}: {}", describe(rank_.file, node), error.what()));
    }
    *held_ += Bytes(sizeof(Node) + node.name.size() + node.group.size() +
                    (node.after.size() + node.after_control.size()) * sizeof(NodeId) + metadata.size());
    if (*held_ > limits_.memory) {
      refuse(fmt::format("the trace needs more than {} of memory", to_string(limits_.memory)));
    }
    rank_.nodes.push_back(std::move(node));
  }

  GzipStream stream_;
  Limits limits_;
  Bytes* held_;
  Rank rank_;
  std::string record_;
  std::size_t records_ = 0;
  Bytes unpacked_;
};

}  // namespace ratsim::chakra::detail
