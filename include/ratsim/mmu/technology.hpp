#pragma once

#include <cmath>

#include "ratsim/core/config.hpp"
#include "ratsim/core/storage.hpp"

namespace ratsim {

/// Area, energy and time of an array in the process that the `cost` settings describe.
class Technology {
 public:
  explicit Technology(const Config& config) : cost_(config.cost) {}

  /// Of all its copies.
  [[nodiscard]] double area_mm2(const StorageArray& array) const {
    return bank_um2(array) * array.banks * array.copies / 1e6;
  }

  /// Of one access.
  [[nodiscard]] double energy_pj(const StorageArray& array) const {
    return (cost_.cam_bit_energy.value() * cam_bits(array) +
            cost_.wire_energy.value() * std::sqrt(bank_um2(array)) +
            cost_.column_energy.value() * array.data_bits * array.data_bits) /
           1e3;
  }

  [[nodiscard]] double access_ns(const StorageArray& array) const {
    return (cost_.fixed_time.value() + cost_.wire_time.value() * std::sqrt(bank_um2(array)) +
            cost_.cam_time.value() * std::sqrt(cam_bits(array))) /
           1e3;
  }

 private:
  /// Of one bank.
  [[nodiscard]] static double cam_bits(const StorageArray& array) {
    return array.ways ? 0 : static_cast<double>(array.entries) * array.tag_bits / array.banks;
  }

  [[nodiscard]] double bank_um2(const StorageArray& array) const {
    const double ram_bits = static_cast<double>(array.bits()) / array.copies / array.banks - cam_bits(array);
    return (cost_.ram_bit_area.value() * ram_bits + cost_.cam_bit_area.value() * cam_bits(array) +
            cost_.column_area.value() * array.data_bits) *
           std::pow(array.ports, cost_.port_exponent.value());
  }

  Config::Cost cost_;
};

}  // namespace ratsim
