#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <istream>
#include <string>
#include <string_view>

#include "ratsim/io/detail/trace/instruction_rows.hpp"

namespace ratsim::detail {

/// The rows of a binary file with no header, whose records are all of one size.
class RecordRows : public InstructionRows {
 public:
  /// From 0.
  [[nodiscard]] std::uint64_t place() const final { return count_ - 1; }
  [[nodiscard]] std::string name_of(std::uint64_t record) const final {
    return fmt::format("{}: record {}", name_, record);
  }

 protected:
  RecordRows(const ImportedFile& file, Bytes size)
      : stream_(file.stream), name_(file.name), record_(size.count(), '\0') {}

  /// Such a file has no mark of its own, so only its name can tell. A table that was made from one is text.
  [[nodiscard]] static bool is_named(const TraceStart& start, std::string_view word) {
    return start.text.empty() && start.file_name.find(word) != std::string::npos;
  }

  virtual void read_record(std::string_view record) = 0;

 private:
  [[nodiscard]] bool read_instruction() final {
    ++count_;
    const std::streamsize size =
        stream_->read(record_.data(), static_cast<std::streamsize>(record_.size())).gcount();
    if (size > 0 && !*stream_) {
      refuse(fmt::format("is cut off after {} of its {} bytes, or the file is of another format", size,
                         record_.size()));
    }
    if (size > 0) {
      read_record(record_);
    }
    return size > 0;
  }

  std::istream* stream_;
  std::string name_;
  std::string record_;
  std::uint64_t count_ = 0;
};

}  // namespace ratsim::detail
