#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "ratsim/core/address.hpp"
#include "ratsim/core/detail/checks.hpp"
#include "ratsim/workload/detail/msccl_check.hpp"
#include "ratsim/workload/msccl_program.hpp"

namespace ratsim::msccl::detail {

using ratsim::detail::round_up;

/// Where one GPU's buffers lie: output at NPA 0, then input and scratch, each on the next page boundary.
class Layout {
 public:
  Layout(const Program& program, GpuId rank, Bytes chunk, Bytes page, bool in_place)
      : chunk_(chunk), page_(page) {
    const Gpu& gpu = program.gpus[rank];
    const std::uint64_t share = program.chunks / program.gpus.size();
    const auto chunks_of = [&](std::uint32_t declared, Share kind) -> std::uint64_t {
      const std::uint64_t implied = program.share == kind ? share : program.chunks;
      return declared != 0 ? declared : implied;
    };
    Region& input = region(Buffer::input) = {.chunks = chunks_of(gpu.input_chunks, Share::input)};
    Region& output = region(Buffer::output) = {.chunks = chunks_of(gpu.output_chunks, Share::output)};
    if (in_place) {
      if (program.share != Share::neither) {
        (program.share == Share::input ? input : output).start = Npa{} + chunk * (share * rank);
      }
      reserve(std::max(input.start + chunk * input.chunks, output.start + chunk * output.chunks) - Npa{});
    } else {
      output.start = reserve(chunk * output.chunks);
      input.start = reserve(chunk * input.chunks);
    }
    region(Buffer::scratch) = {.start = reserve(chunk * gpu.scratch_chunks), .chunks = gpu.scratch_chunks};
  }

  /// Takes further pages, after those taken so far.
  Npa reserve(Bytes size) {
    ratsim::detail::check_npa_range(end_, size);
    const Npa start = end_;
    end_ = start + round_up(size, page_);
    return start;
  }

  [[nodiscard]] Npa address_of(const Chunk& chunk) const {
    return regions_.at(static_cast<std::size_t>(chunk.buffer)).start + chunk_ * chunk.offset;
  }

  void check(const Place& place, const Chunk& first, std::uint32_t count) const {
    constexpr std::array<std::string_view, 3> names = {"input", "output", "scratch"};
    const auto buffer = static_cast<std::size_t>(first.buffer);
    if (first.offset < 0 || static_cast<std::uint64_t>(first.offset) + count > regions_.at(buffer).chunks) {
      place.refuse(fmt::format("{} chunk(s) from offset {} do not fit the {} buffer, which has {}", count,
                               first.offset, names.at(buffer), regions_.at(buffer).chunks));
    }
  }

 private:
  struct Region {
    Npa start{};
    std::uint64_t chunks = 0;
  };

  Region& region(Buffer buffer) { return regions_.at(static_cast<std::size_t>(buffer)); }

  Bytes chunk_;
  Bytes page_;
  std::array<Region, 3> regions_{};
  Npa end_;
};

/// A connection's circular buffer on its receiver, with the runtime's default sizes.
struct Staging {
  std::size_t slots;
  Bytes slot;
  /// Each `line` bytes on the wire carry `line_payload` bytes of data.
  Bytes line;
  Bytes line_payload;

  [[nodiscard]] Bytes payload() const { return line_payload * (slot / line); }
  [[nodiscard]] Bytes on_wire(Bytes data) const {
    return line * (round_up(data, line_payload) / line_payload);
  }

  [[nodiscard]] static Staging of(Protocol protocol) {
    // Simple has eight slots too, but every operation takes four of them.
    constexpr std::array<Staging, 3> all = {
        {{2, 2_MiB, 1_B, 1_B}, {8, 64_KiB, 16_B, 8_B}, {8, 614400_B, 128_B, 120_B}}};
    return all.at(static_cast<std::size_t>(protocol));
  }
};

}  // namespace ratsim::msccl::detail
