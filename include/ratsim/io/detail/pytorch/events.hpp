#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <functional>
#include <istream>
#include <map>
#include <optional>
#include <streambuf>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "ratsim/core/config.hpp"
#include "ratsim/core/parse.hpp"
#include "ratsim/io/detail/rank_builder.hpp"
#include "ratsim/io/detail/text_decoder.hpp"
#include "ratsim/io/json.hpp"
#include "ratsim/workload/chakra/trace.hpp"

// Picks what matters out of a profile's JSON, one event at a time.
namespace ratsim::pytorch::detail {

using ratsim::detail::quote;

/// Microseconds, as the file counts them.
using Moment = double;

/// What `record_param_comms` says of a call.
struct Call {
  Moment recorded = 0;
  /// Its type is `invalid` for what moves nothing by itself, such as a wait.
  chakra::Node node{};
  std::string group{};
  GpuId group_size = 0;
  /// Empty if the profiler cut their list short.
  std::vector<GpuId> ranks{};
  bool uneven = false;
};

struct Kernel {
  Moment start = 0;
  Moment end = 0;
  std::int64_t stream = 0;
  std::int64_t operation = 0;
  std::int64_t correlation = 0;
  bool is_nccl = false;
};

struct Events {
  std::vector<Kernel> kernels{};
  /// By the `External id` of their operation, which their kernels have too.
  std::map<std::int64_t, Call> calls{};
  /// When the host launched each kernel, by `correlation`.
  std::map<std::int64_t, Moment> launches{};
  Json distributed{};
};

/// The parser takes a stream, and the decoder gives blocks.
class DecodedBuffer : public std::streambuf {
 public:
  DecodedBuffer(std::istream& stream, const std::string& name) : decoder_(stream, name) {}

 protected:
  int_type underflow() override {
    block_.clear();
    while (block_.empty() && decoder_.append_block(block_)) {
    }
    setg(block_.data(), block_.data(), block_.data() + block_.size());
    return block_.empty() ? traits_type::eof() : traits_type::to_int_type(block_.front());
  }

 private:
  ratsim::detail::TextDecoder decoder_;
  std::string block_;
};

[[nodiscard]] inline std::string text_at(const Json& object, const char* key) {
  return object.contains(key) ? ratsim::detail::text_of(object[key]) : "";
}

[[nodiscard]] inline std::optional<std::int64_t> whole_at(const Json& object, const char* key) {
  return object.contains(key) && object[key].is_number_integer()
             ? std::optional(object[key].get<std::int64_t>())
             : std::nullopt;
}

[[nodiscard]] inline std::uint64_t count_at(const Json& object, const char* key, std::uint64_t most) {
  if (!object.contains(key)) {
    throw ConfigError(key, "is missing");
  }
  return blaming(key, [&] { return ratsim::detail::parse_whole(text_at(object, key), most); });
}

[[nodiscard]] inline Moment moment_at(const Json& event, const char* key) {
  if (!event.contains(key) || !event[key].is_number() || !(std::abs(event[key].get<double>()) < 1e18)) {
    throw ConfigError(key, "must be a number of microseconds");
  }
  return event[key].get<double>();
}

/// A list, or its text. Empty if it has been cut short.
[[nodiscard]] inline std::vector<GpuId> ranks_in(const std::string& text) {
  std::vector<GpuId> ranks;
  for (const std::string_view item :
       ratsim::detail::split(text.find("...") == std::string::npos ? text : std::string_view(), "[], ")) {
    ranks.push_back(static_cast<GpuId>(ratsim::detail::parse_whole(item, max_gpus - 1)));
  }
  return ranks;
}

[[nodiscard]] inline Bytes element_size(const std::string& type) {
  constexpr std::array<std::pair<std::string_view, int>, 17> sizes = {{{"Byte", 1},
                                                                       {"Char", 1},
                                                                       {"Bool", 1},
                                                                       {"Float8", 1},
                                                                       {"Float4", 1},
                                                                       {"Short", 2},
                                                                       {"Half", 2},
                                                                       {"BFloat16", 2},
                                                                       {"UInt16", 2},
                                                                       {"Int", 4},
                                                                       {"UInt32", 4},
                                                                       {"Float", 4},
                                                                       {"Long", 8},
                                                                       {"UInt64", 8},
                                                                       {"Double", 8},
                                                                       {"ComplexFloat", 8},
                                                                       {"ComplexDouble", 16}}};
  for (const auto& [name, size] : sizes) {
    if (std::string_view(type).substr(0, type.find('_')) == name) {
      return Bytes(size);
    }
  }
  throw ConfigError("dtype", fmt::format("{} is not a type that is known", quote(type)));
}

/// PyTorch has many names for each, such as `_allgather_base` and `all_gather_into_tensor_coalesced`.
[[nodiscard]] inline chakra::Node node_named(const std::string& name) {
  chakra::Node node = ratsim::detail::call_named(ratsim::detail::join(ratsim::detail::split(name, "_"), ""));
  node.name = name.substr(0, 60);
  return node;
}

[[nodiscard]] inline Call call_in(const Json& arguments, Moment recorded) {
  Call call{recorded, node_named(text_at(arguments, "Collective name"))};
  chakra::Node& node = call.node;
  if (node.type == chakra::NodeType::invalid) {
    return call;
  }
  node.size =
      element_size(text_at(arguments, "dtype")) * count_at(arguments, "In msg nelems", (1024_GiB).count());
  if (node.type != chakra::NodeType::collective) {
    const bool sends = node.type == chakra::NodeType::send;
    (sends ? node.destination : node.source) =
        static_cast<GpuId>(count_at(arguments, sends ? "Dst Rank" : "Src Rank", max_gpus - 1));
  }
  call.group = text_at(arguments, "Process Group Name");
  call.group_size = static_cast<GpuId>(count_at(arguments, "Group size", max_gpus));
  call.ranks =
      blaming("Process Group Ranks", [&] { return ranks_in(text_at(arguments, "Process Group Ranks")); });
  if (call.ranks.empty() && whole_at(arguments, "Global rank stride") > 0) {
    const std::uint64_t start = count_at(arguments, "Global rank start", max_gpus);
    for (GpuId rank = 0; rank < call.group_size; ++rank) {
      call.ranks.push_back(
          static_cast<GpuId>(start + rank * count_at(arguments, "Global rank stride", max_gpus)));
    }
  }
  const std::string splits = text_at(arguments, "In split size");
  const std::vector<std::string_view> sizes = ratsim::detail::split(splits, "[], .");
  call.uneven = std::ranges::adjacent_find(sizes, std::not_equal_to{}) != sizes.end();
  return call;
}

inline void add_event(const Json& event, Events& events) {
  const std::string category = ratsim::detail::lower_case(text_at(event, "cat"));
  if (text_at(event, "ph") != "X" || !event.contains("args")) {
    return;
  }
  const Json& arguments = event["args"];
  const std::int64_t correlation = whole_at(arguments, "correlation").value_or(-1);
  // A call with no id can match no other event, so it gets one that none has.
  const std::int64_t operation = whole_at(arguments, "External id").value_or(-1 - std::ssize(events.calls));
  const bool on_gpu = category == "kernel" || category == "gpu_memcpy" || category == "gpu_memset";
  if (on_gpu) {
    const Moment start = moment_at(event, "ts");
    const std::string name = ratsim::detail::lower_case(text_at(event, "name"));
    events.kernels.push_back({start, start + std::max(0.0, moment_at(event, "dur")),
                              whole_at(arguments, "stream").value_or(0), operation, correlation,
                              name.find("nccl") != std::string::npos});
  } else if (category == "cuda_runtime" || category == "cuda_driver") {
    events.launches[correlation] = moment_at(event, "ts");
  }
  if ((on_gpu || category == "cpu_op") && arguments.contains("Collective name") &&
      !events.calls.contains(operation)) {
    events.calls[operation] = call_in(arguments, moment_at(event, "ts"));
  }
  if (events.kernels.size() + events.calls.size() + events.launches.size() > std::size_t{1} << 25U) {
    throw InputError("the file has more than 2^25 kernels, launches and calls");
  }
}

/// Is told of each piece of the JSON, and keeps none of them but `distributedInfo`.
class EventPicker {
 public:
  explicit EventPicker(Events& events) : events_(&events) {}

  bool operator()(int depth, Json::parse_event_t event, Json& parsed) {
    using enum Json::parse_event_t;
    pieces_ = depth <= 2 ? 0 : pieces_ + 1;
    if (depth > 32 || pieces_ > 1U << 16U) {
      throw InputError(fmt::format(
          "traceEvents[{}]: is nested more than 32 deep, or has more than 65,536 values", count_));
    }
    if (depth == 1 && event == key) {
      in_events_ = parsed == "traceEvents";
      return in_events_ || parsed == "distributedInfo";
    }
    if (in_events_ && depth == 2 && event == object_end) {
      blaming(fmt::format("traceEvents[{}]", count_++), [&] { add_event(parsed, *events_); });
      return false;
    }
    return true;
  }

 private:
  Events* events_;
  bool in_events_ = false;
  std::size_t count_ = 0;
  std::size_t pieces_ = 0;
};

[[nodiscard]] inline Events read_events(std::istream& source, const std::string& name) {
  DecodedBuffer buffer(source, name);
  std::istream stream(&buffer);
  Events events;
  try {
    const Json rest = Json::parse(stream, EventPicker(events), true, true);
    if (!rest.contains("traceEvents")) {
      throw InputError("has no traceEvents, so it is not a trace of PyTorch's profiler");
    }
    events.distributed = rest.value("distributedInfo", Json());
  } catch (const Json::exception& error) {
    const std::string_view message = error.what();
    throw InputError(
        fmt::format("{}: {}", name, ratsim::detail::printable(message.substr(message.find("] ") + 2, 200))));
  } catch (const InputError& error) {
    const std::string_view message = error.what();
    throw InputError(message.starts_with(name) ? std::string(message) : fmt::format("{}: {}", name, message));
  }
  return events;
}

}  // namespace ratsim::pytorch::detail
