#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <span>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

// The searches of a short row, with SSE2, which every x86-64 processor has, and in a portable form.
namespace ratsim::detail {

/// One byte of each key of a narrow set, all compared at once.
using TagRow = std::span<const std::uint8_t, 32>;

/// Bit i is set if tag i is `tag`. This compares eight at a time in a word, on any processor.
[[nodiscard]] inline std::uint32_t match_portably(TagRow row, std::uint8_t tag) {
  constexpr std::uint64_t low_bits = 0x7f7f7f7f7f7f7f7fU;
  // Brings the lowest bit of each byte to the top, in the order of the bytes in memory.
  constexpr std::uint64_t gather =
      std::endian::native == std::endian::little ? 0x0102040810204080U : 0x8040201008040201U;
  std::uint32_t matches = 0;
  for (unsigned first = 0; first < row.size(); first += 8) {
    std::uint64_t word = 0;
    std::memcpy(&word, &row[first], sizeof word);
    word ^= tag * 0x0101010101010101U;
    const std::uint64_t zero_bytes = ~(((word & low_bits) + low_bits) | word | low_bits) >> 7U;
    matches |= static_cast<std::uint32_t>(zero_bytes * gather >> 56U) << first;
  }
  return matches;
}

[[nodiscard]] inline std::uint32_t match(TagRow row, std::uint8_t tag) {
#ifdef __SSE2__
  const __m128i wanted = _mm_set1_epi32(static_cast<int>(tag * 0x01010101U));
  const auto half = [&](unsigned first) {
    __m128i tags;
    std::memcpy(&tags, &row[first], sizeof tags);
    return static_cast<std::uint32_t>(_mm_movemask_epi8(_mm_cmpeq_epi8(tags, wanted)));
  };
  return half(0) | half(16) << 16U;
#else
  return match_portably(row, tag);
#endif
}

/// There is at least one value, and no NaN.
[[nodiscard]] inline double least_portably(std::span<const double> values) {
  std::array<double, 4> least = {values[0], values[0], values[0], values[0]};
  for (; values.size() >= 4; values = values.subspan(4)) {
    least = {std::min(least[0], values[0]), std::min(least[1], values[1]), std::min(least[2], values[2]),
             std::min(least[3], values[3])};
  }
  for (const double value : values) {
    least[0] = std::min(least[0], value);
  }
  return std::ranges::min(least);
}

[[nodiscard, gnu::always_inline]] inline double least(std::span<const double> values) {
  if (values.size() == 2) {
    return std::min(values[0], values[1]);
  }
#ifdef __SSE2__
  if (values.size() == 16 || values.size() == 32) {
    const auto of_4 = [&](std::size_t at) {
      return _mm_min_pd(_mm_loadu_pd(&values[at]), _mm_loadu_pd(&values[at + 2]));
    };
    const auto of_16 = [&](std::size_t at) {
      return _mm_min_pd(_mm_min_pd(of_4(at), of_4(at + 4)), _mm_min_pd(of_4(at + 8), of_4(at + 12)));
    };
    const __m128d two = values.size() == 16 ? of_16(0) : _mm_min_pd(of_16(0), of_16(16));
    return _mm_cvtsd_f64(_mm_min_sd(two, _mm_unpackhi_pd(two, two)));
  }
#endif
  return least_portably(values);
}

using ValueRow = std::span<const double, 16>;

/// Bit i is set if value i is less than `limit`.
[[nodiscard]] inline std::uint32_t below_portably(ValueRow row, double limit) {
  std::uint32_t found = 0;
  for (unsigned at = 0; at < row.size(); ++at) {
    found |= (row[at] < limit ? 1U : 0U) << at;
  }
  return found;
}

[[nodiscard]] inline std::uint32_t below(ValueRow row, double limit) {
#ifdef __SSE2__
  const auto of_2 = [&](std::size_t at) {
    return _mm_castpd_si128(_mm_cmplt_pd(_mm_loadu_pd(&row[at]), _mm_set1_pd(limit)));
  };
  const auto of_8 = [&](std::size_t at) {
    return _mm_packs_epi32(_mm_packs_epi32(of_2(at), of_2(at + 2)),
                           _mm_packs_epi32(of_2(at + 4), of_2(at + 6)));
  };
  return static_cast<std::uint32_t>(_mm_movemask_epi8(_mm_packs_epi16(of_8(0), of_8(8))));
#else
  return below_portably(row, limit);
#endif
}

}  // namespace ratsim::detail
