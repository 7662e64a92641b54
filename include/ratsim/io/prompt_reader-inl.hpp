#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <istream>
#include <optional>
#include <span>
#include <sstream>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "ratsim/core/detail/checks.hpp"
#include "ratsim/io/detail/request_log.hpp"
#include "ratsim/io/prompt_reader.hpp"
#include "ratsim/workload/kv_migration.hpp"

namespace ratsim {
namespace detail {

/// Whether every list of hashes covers its input in blocks of this size. The last block may be a part of one.
[[nodiscard]] inline bool hashes_fit(std::span<const LoggedRequest> requests, std::uint64_t block,
                                     bool part_has_hash) {
  return std::ranges::all_of(requests, [&](const LoggedRequest& request) {
    const std::uint64_t hashes = request.prompt.prefix_ids.size();
    return hashes == 0 || hashes == (request.prompt.input_tokens + (part_has_hash ? block - 1 : 0)) / block;
  });
}

/// The usual block of the file's layout if that fits, or else the only power of two that does.
[[nodiscard]] inline std::optional<std::uint32_t> inferred_hash_tokens(const RequestLog& log) {
  for (const bool part_has_hash : {true, false}) {
    if (hashes_fit(log.requests, log.usual_hash_tokens, part_has_hash)) {
      return log.usual_hash_tokens;
    }
  }
  std::vector<std::uint32_t> fitting;
  for (std::uint32_t block = 1; block <= max_block_tokens; block *= 2) {
    if (hashes_fit(log.requests, block, true) || hashes_fit(log.requests, block, false)) {
      fitting.push_back(block);
    }
  }
  return fitting.size() == 1 ? std::optional(fitting.front()) : std::nullopt;
}

[[nodiscard]] inline std::uint32_t hash_tokens_of(const RequestLog& log, const PromptOptions& options,
                                                  const std::string& name) {
  const std::optional<std::uint32_t> block =
      options.hash_tokens ? options.hash_tokens : inferred_hash_tokens(log);
  if (!block) {
    throw InputError(
        fmt::format("{}: hash_ids: the lengths of the lists do not show how many tokens a hash covers; give "
                    "--hash-tokens",
                    name));
  }
  checked_count("hash_tokens", *block, max_block_tokens);
  for (const LoggedRequest& request : log.requests) {
    const Prompt& prompt = request.prompt;
    if (prompt.prefix_ids.size() > prompt.input_tokens / *block + 1) {
      throw InputError(fmt::format("{}:{}: hash_ids: {} hashes of {} tokens are too many for an input of {}",
                                   name, request.line, prompt.prefix_ids.size(), *block,
                                   prompt.input_tokens));
    }
  }
  return *block;
}

/// In picoseconds.
[[nodiscard]] inline std::uint64_t time_unit_of(const RequestLog& log, const PromptOptions& options,
                                                std::uint32_t hash_tokens, const std::string& name) {
  if (!log.has_times) {
    throw InputError(
        fmt::format("{}: has no times of arrival; add a timestamp, or give --arrivals together", name));
  }
  if (options.time_unit) {
    const std::uint64_t given = ticks(*options.time_unit);
    if (given == 0 || given > picoseconds_per_second || given != log.stated_unit.value_or(given)) {
      throw ConfigError("time_unit",
                        fmt::format("must be from 1ps to 1s, and agree with any unit that {} states", name));
    }
    return given;
  }
  // With other hashes the file is not from its layout's publisher, and may count time otherwise too.
  if (!log.stated_unit && (!log.usual_unit || hash_tokens != log.usual_hash_tokens)) {
    throw InputError(
        fmt::format("{}: does not show the unit of its times; give --time-unit, such as s or ms", name));
  }
  return log.stated_unit ? *log.stated_unit : *log.usual_unit;
}

}  // namespace detail

RATSIM_INLINE std::vector<Prompt> read_prompts(std::istream& stream, const std::string& name,
                                               const PromptOptions& options,
                                               std::vector<std::string>* notes) {
  using detail::picoseconds_per_second;
  const std::string text = detail::read_text(stream, name);
  if (detail::trim(text).starts_with('[')) {
    throw InputError(
        fmt::format("{}: is a JSON list; put each request on a line of its own, with no list", name));
  }
  std::istringstream lines(text);
  detail::RequestLog log(lines, name, detail::looks_like_json(text));
  std::vector<detail::LoggedRequest>& requests = log.requests;
  if (requests.empty()) {
    throw InputError(fmt::format("{}: has no requests", name));
  }
  const std::uint32_t hash_tokens = detail::hash_tokens_of(log, options, name);
  const std::uint64_t unit = options.together ? 0 : detail::time_unit_of(log, options, hash_tokens, name);
  std::ranges::sort(requests, {}, [](const detail::LoggedRequest& request) {
    return std::tie(request.time, request.line);
  });
  if (options.count && *options.count < requests.size()) {
    if (notes != nullptr) {
      notes->push_back(fmt::format("{}: the first {} of {} prompts are used; count can be all", name,
                                   *options.count, requests.size()));
    }
    requests.resize(*options.count);
  }
  std::vector<Prompt> prompts;
  prompts.reserve(requests.size());
  for (detail::LoggedRequest& request : requests) {
    const detail::Wide since = request.time - requests.front().time;
    const detail::Wide arrival = since / picoseconds_per_second * unit +
                                 since % picoseconds_per_second * unit / picoseconds_per_second;
    if (arrival > max_ticks) {
      throw InputError(
          fmt::format("{}:{}: arrives after the 13 days that can be simulated; set count to {} or less", name,
                      request.line, prompts.size()));
    }
    request.prompt.arrival = Picoseconds(static_cast<std::uint64_t>(arrival));
    request.prompt.prefix_tokens = hash_tokens;
    prompts.push_back(std::move(request.prompt));
  }
  return prompts;
}

}  // namespace ratsim
