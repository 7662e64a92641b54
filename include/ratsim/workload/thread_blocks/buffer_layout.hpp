#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "ratsim/core/address.hpp"
#include "ratsim/core/detail/checks.hpp"

namespace ratsim::thread_blocks {

enum class Buffer : std::uint8_t { input, output, scratch };

/// A file counts in chunks. These choices of a run turn them into addresses in a tenant's memory.
struct Sizing {
  Bytes chunk;
  Bytes page;
  bool in_place = false;
  TenantId tenant = 0;
};

/// What a file asks for on one GPU.
struct BufferSizes {
  std::uint64_t input_chunks = 0;
  std::uint64_t output_chunks = 0;
  std::uint64_t scratch_chunks = 0;
  /// May differ from the size of its chunks, as when scratch also holds flags.
  Bytes scratch_bytes{};
  unsigned scratch_copies = 1;
  /// In place, input and output overlap, and one of them starts this many chunks into the other.
  std::uint64_t input_offset = 0;
  std::uint64_t output_offset = 0;
};

/// Where one GPU's buffers lie: output at NPA 0, then input and scratch, each on the next page boundary.
class BufferLayout {
 public:
  struct Region {
    std::string_view name;
    Npa start;
    std::uint64_t chunks;
    Bytes bytes;
  };

  BufferLayout(const BufferSizes& sizes, const Sizing& sizing) : page_(sizing.page) {
    Npa input = Npa{} + sizing.chunk * sizes.input_offset;
    Npa output = Npa{} + sizing.chunk * sizes.output_offset;
    if (sizing.in_place) {
      reserve(sizing.chunk *
              std::max(sizes.input_offset + sizes.input_chunks, sizes.output_offset + sizes.output_chunks));
    } else {
      output = reserve(sizing.chunk * sizes.output_chunks);
      input = reserve(sizing.chunk * sizes.input_chunks);
    }
    const Npa scratch = reserve(sizes.scratch_bytes * sizes.scratch_copies);
    regions_ = {{{"input", input, sizes.input_chunks, sizing.chunk * sizes.input_chunks},
                 {"output", output, sizes.output_chunks, sizing.chunk * sizes.output_chunks},
                 {"scratch", scratch, sizes.scratch_chunks, sizes.scratch_bytes}}};
  }

  [[nodiscard]] const Region& region(Buffer buffer) const {
    return regions_.at(static_cast<std::size_t>(buffer));
  }
  [[nodiscard]] Npa first_free_page() const { return end_; }

  /// Takes whole pages after those taken so far, and returns where they start.
  Npa reserve(Bytes size) {
    ratsim::detail::check_npa_range(end_, size);
    const Npa start = end_;
    end_ = start + ratsim::detail::round_up(size, page_);
    return start;
  }

 private:
  Bytes page_;
  Npa end_;
  std::array<Region, 3> regions_{};
};

}  // namespace ratsim::thread_blocks
