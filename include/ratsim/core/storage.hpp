#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace ratsim {

/// One table, register file or buffer of a Link MMU. A part states each of its own with `Setup::add_storage`.
struct StorageArray {
  std::string name{};
  std::uint64_t entries = 0;
  /// Of each entry. The tag is what a lookup compares, with the valid bit.
  std::uint32_t tag_bits = 0;
  std::uint32_t data_bits = 0;
  /// Empty if a lookup compares every tag, which takes a CAM.
  std::optional<std::uint32_t> ways{};
  /// Of the whole array, such as a replacement policy's.
  std::uint64_t state_bits = 0;
  /// Of each bank.
  std::uint32_t ports = 1;
  std::uint32_t banks = 1;
  /// In one Link MMU.
  std::uint32_t copies = 1;

  /// Of all copies.
  [[nodiscard]] std::uint64_t bits() const {
    return (entries * (tag_bits + data_bits) + state_bits) * copies;
  }
  friend bool operator==(const StorageArray&, const StorageArray&) = default;
};

}  // namespace ratsim
