#pragma once

#include <fmt/format.h>
#include <protozero/pbf_reader.hpp>

#include <algorithm>
#include <array>
#include <cstdint>
#include <istream>
#include <optional>
#include <string>
#include <string_view>

#include "ratsim/io/detail/delimited_records.hpp"
#include "ratsim/io/detail/trace/importer.hpp"

namespace ratsim::detail {

/// gem5's packet traces, as `MemTraceProbe` writes them and its traffic generators read them.
class Gem5Rows final : public ImportedRows {
 public:
  explicit Gem5Rows(const ImportedFile& file) : stream_(file.stream), name_(file.name) {
    if (!read_record(*stream_, Bytes(magic.size()), record_) || record_ != magic || !next_message()) {
      throw InputError(name_ + ": does not begin as a gem5 trace does");
    }
    // In a packet trace, the header's fourth field is a list of names.
    if (fields_[3]) {
      throw InputError(name_ + ": is gem5's trace of instructions; a MemTraceProbe records one of packets");
    }
    ticks_a_second_ = fields_[2].value_or(0);
    if (ticks_a_second_ == 0) {
      refuse("has no tick_freq");
    }
  }

  [[nodiscard]] TraceColumns columns() const override {
    TraceColumns columns = untimed_columns();
    columns.add(TraceField::time);
    columns.picoseconds = true;
    return columns;
  }
  [[nodiscard]] std::uint64_t place() const override { return messages_; }
  [[nodiscard]] std::string name_of(std::uint64_t message) const override {
    return message < 2 ? name_ + ": the header" : fmt::format("{}: packet {}", name_, message - 2);
  }

  [[nodiscard]] bool next(TraceRow& row) override {
    while (next_message()) {
      const auto [tick, command, address, size] = fields_;
      if (!tick || !command || !address || !size) {
        refuse("lacks its tick, command, address or size");
      }
      if (const std::optional<Op> op = op_of(*command)) {
        const std::int64_t time = scale_up(*tick, picoseconds_per_second, ticks_a_second_);
        if (time > max_ticks) {
          refuse("is later than 13 days");
        }
        row[TraceField::time] = static_cast<std::uint64_t>(time);
        row[TraceField::npa] = *address;
        row[TraceField::op] = static_cast<std::uint64_t>(*op);
        return true;
      }
    }
    return false;
  }

  /// A table's header may begin with the same word, but does not go on with a length and the first field's
  /// tag.
  [[nodiscard]] static bool recognises(const TraceStart& start) {
    std::string_view bytes = start.bytes.substr(0, 16);
    if (!bytes.starts_with(magic)) {
      return false;
    }
    bytes.remove_prefix(magic.size());
    const auto* const last = std::ranges::find_if(bytes, [](unsigned char byte) { return byte < 0x80; });
    return bytes.end() - last < 2 || last[1] == '\x0a';
  }

 private:
  static constexpr std::string_view magic = "gem5";

  /// By the numbers of `MemCmd`. Empty for a response, and for a request that moves no data.
  [[nodiscard]] static std::optional<Op> op_of(std::uint64_t command) {
    constexpr std::array<std::uint64_t, 10> reads = {1, 11, 12, 13, 20, 22, 24, 25, 26, 30};
    constexpr std::array<std::uint64_t, 8> writes = {4, 7, 8, 9, 16, 27, 28, 32};
    constexpr std::uint64_t swap = 34;
    if (std::ranges::count(reads, command) > 0) {
      return Op::load;
    }
    if (std::ranges::count(writes, command) > 0) {
      return Op::store;
    }
    return command == swap ? std::optional(Op::atomic) : std::nullopt;
  }

  [[nodiscard]] bool next_message() {
    if (stream_->peek() == std::istream::traits_type::eof()) {
      return false;
    }
    ++messages_;
    const std::optional<Bytes> length = read_record_length(*stream_);
    if (!length || *length > 16_MiB || !read_record(*stream_, *length, record_)) {
      refuse("is cut off or damaged");
    }
    fields_ = {};
    try {
      for (protozero::pbf_reader message(record_); message.next();) {
        if (message.tag() <= fields_.size() && message.wire_type() == protozero::pbf_wire_type::varint) {
          fields_.at(message.tag() - 1) = message.get_uint64();
        } else {
          message.skip();
        }
      }
    } catch (const protozero::exception&) {
      refuse("is damaged");
    }
    return true;
  }

  std::istream* stream_;
  std::string name_;
  std::string record_;
  /// The first four of the last message, where they are numbers.
  std::array<std::optional<std::uint64_t>, 4> fields_;
  std::uint64_t messages_ = 0;
  std::uint64_t ticks_a_second_ = 0;
};

inline constexpr TraceImporter gem5_importer{"gem5", Gem5Rows::recognises, open_rows<Gem5Rows>};

}  // namespace ratsim::detail
