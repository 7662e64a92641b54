#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "ratsim/core/config.hpp"
#include "ratsim/io/detail/nccl_log/line.hpp"
#include "ratsim/io/detail/rank_builder.hpp"
#include "ratsim/workload/chakra/trace.hpp"
#include "ratsim/workload/workload.hpp"

// What the lines of one run's logs say, before its GPUs have numbers.
namespace ratsim::nccl::detail {

/// One GPU's end of a communicator.
struct Handle {
  std::size_t gpu = 0;
  /// The same for all its members.
  std::string communicator{};
  GpuId ranks = 0;
  /// Empty if the log does not show how it was made.
  std::optional<GpuId> rank{};
  /// The file and the line, for messages.
  std::string place{};
};

struct LoggedCall {
  /// A peer is still a rank of the communicator.
  chakra::Node node;
  std::size_t handle;
  std::uint64_t stream;
  std::string launch;
};

struct LoggedGpu {
  std::string file;
  std::string host;
  std::string process;
  std::string device;
  std::optional<GpuId> global_rank{};
  std::vector<LoggedCall> calls{};
  std::map<std::string, std::uint32_t> communicators_named{};
};

class LoggedCalls {
 public:
  /// Any line but a call and the end of a communicator's creation is passed over.
  void add(const LogLine& line, const std::string& file, std::size_t number) {
    if (line.ends_init()) {
      add_communicator(line, file, number);
    } else if (line.is_call()) {
      add_call(line, file, number);
    }
  }

  std::vector<LoggedGpu> gpus;
  std::vector<Handle> handles;

 private:
  /// A host, a process and an address in it.
  using Pointer = std::tuple<std::string, std::string, std::uint64_t>;

  /// Other output may have run into the front of a host's name.
  [[nodiscard]] std::string host_of(const LogLine& line, const std::string& file) const {
    const auto known = std::ranges::find_if(gpus, [&](const LoggedGpu& gpu) {
      return gpu.process == line.process &&
             (line.host.ends_with(gpu.host) || (!line.host.empty() && gpu.host.ends_with(line.host))) &&
             (line.host == gpu.host || gpu.device == line.device);
    });
    if (known != gpus.end()) {
      return known->host;
    }
    return line.host.empty() ? file : std::string(line.host);
  }

  [[nodiscard]] std::size_t gpu_of(const Pointer& pointer, std::string_view device, const std::string& file) {
    const auto found = std::ranges::find_if(gpus, [&](const LoggedGpu& gpu) {
      return gpu.host == std::get<0>(pointer) && gpu.process == std::get<1>(pointer) && gpu.device == device;
    });
    if (found != gpus.end()) {
      return static_cast<std::size_t>(found - gpus.begin());
    }
    if (gpus.size() == max_gpus) {
      throw InputError(fmt::format("the log has more than {} GPUs", max_gpus));
    }
    gpus.push_back({file, std::get<0>(pointer), std::get<1>(pointer), std::string(device)});
    return gpus.size() - 1;
  }

  /// Communicators that the log does not tell apart pair up in the order in which each GPU made them.
  std::size_t open(const Pointer& pointer, Handle handle) {
    handle.communicator += fmt::format(" of {}", handle.ranks);
    handle.communicator += fmt::format(" #{}", gpus[handle.gpu].communicators_named[handle.communicator]++);
    handles.push_back(std::move(handle));
    return open_[pointer] = handles.size() - 1;
  }

  [[nodiscard]] static GpuId ranks_in(const LogLine& line) {
    return static_cast<GpuId>(std::max<std::uint64_t>(1, line.number("nranks", max_gpus)));
  }

  void add_communicator(const LogLine& line, const std::string& file, std::size_t number) {
    Pointer pointer{host_of(line, file), line.process, 0};
    std::string name(line.text("commId").substr(0, 20));
    if (line.has("parent")) {
      std::get<2>(pointer) = line.number("parent");
      const auto parent = open_.find(pointer);
      name = fmt::format("{} {}{} {:.20} {}",
                         parent == open_.end()
                             ? ""
                             : std::to_string(std::hash<std::string>()(handles[parent->second].communicator)),
                         line.text("childCount"), line.text("splitCount"), line.text("color"), name);
    }
    std::get<2>(pointer) = line.number("comm");
    const GpuId ranks = ranks_in(line);
    open(pointer,
         {gpu_of(pointer, line.has("cudaDev") ? line.text("cudaDev") : line.device, file), name, ranks,
          static_cast<GpuId>(line.number("rank", ranks - 1)), fmt::format("{}:{}", file, number)});
  }

  [[nodiscard]] static chakra::Node node_of(const LogLine& line, GpuId ranks) {
    using enum chakra::CommType;
    constexpr std::array<int, 12> element_sizes = {1, 1, 4, 4, 8, 8, 2, 4, 8, 2, 1, 1};
    const auto address = [&](std::string_view key) {
      return Npa(line.number(key, (std::uint64_t{1} << max_npa_bits) - 1));
    };
    const auto root = [&] { return static_cast<GpuId>(line.number("root", ranks - 1)); };
    chakra::Node node = ratsim::detail::call_named(ratsim::detail::lower_case(line.name()));
    if (node.type == chakra::NodeType::invalid) {
      throw InputError(fmt::format("the call {} is not supported", ratsim::detail::quote(line.name())));
    }
    // These two count the elements for one peer.
    const GpuId peers = node.comm_type == reduce_scatter || node.comm_type == all_to_all ? ranks : 1;
    node.size = Bytes(element_sizes.at(line.number("datatype", element_sizes.size() - 1))) *
                line.number("count", (1024_GiB).count()) * peers;
    node.input = address("sendbuff");
    node.output = address("recvbuff");
    if (node.comm_type) {
      node.root = node.comm_type == broadcast ? root() : 0;
    } else {
      (node.type == chakra::NodeType::send ? node.destination : node.source) = root();
    }
    return node;
  }

  void add_call(const LogLine& line, const std::string& file, std::size_t number) {
    const Pointer pointer{host_of(line, file), line.process, line.number("comm")};
    const GpuId ranks = ranks_in(line);
    const auto known = open_.find(pointer);
    const std::size_t handle = known != open_.end() && handles[known->second].ranks == ranks
                                   ? known->second
                                   : open(pointer, {gpu_of(pointer, line.device, file),
                                                    "unnamed",
                                                    ranks,
                                                    {},
                                                    fmt::format("{}:{}", file, number)});
    LoggedGpu& gpu = gpus[handles[handle].gpu];
    if (line.has("globalrank") && !gpu.global_rank) {
      gpu.global_rank = static_cast<GpuId>(line.number("globalrank", max_gpus - 1));
    }
    if (++calls_ > max_steps) {
      throw InputError(fmt::format("the log has more than {} calls", max_steps));
    }
    if (ranks > 1) {
      gpu.calls.push_back({node_of(line, ranks), handle, line.number("stream"),
                           std::string(line.text("opCount").substr(0, 16))});
      gpu.calls.back().node.name = fmt::format("{} in line {}", line.name(), number);
    }
  }

  std::map<Pointer, std::size_t> open_;
  std::size_t calls_ = 0;
};

}  // namespace ratsim::nccl::detail
