#pragma once

#include <fmt/format.h>
#include <pugixml.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <istream>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "ratsim/core/detail/checks.hpp"
#include "ratsim/core/detail/numbers.hpp"
#include "ratsim/io/detail/text_decoder.hpp"
#include "ratsim/io/input_file.hpp"
#include "ratsim/workload/msccl.hpp"
#include "ratsim/workload/msccl/check.hpp"

// Needs pugixml: link to ratsim::msccl.
namespace ratsim::msccl {
namespace detail {

using ratsim::detail::quote;

template <std::regular T, std::size_t Count>
using Choices = std::array<std::pair<std::string_view, T>, Count>;

inline constexpr Choices<StepType, 9> step_types = {{{"s", StepType::s},
                                                     {"r", StepType::r},
                                                     {"rcs", StepType::rcs},
                                                     {"rrc", StepType::rrc},
                                                     {"rrs", StepType::rrs},
                                                     {"rrcs", StepType::rrcs},
                                                     {"cpy", StepType::cpy},
                                                     {"re", StepType::re},
                                                     {"nop", StepType::nop}}};
inline constexpr Choices<Buffer, 3> buffers = {
    {{"i", Buffer::input}, {"o", Buffer::output}, {"s", Buffer::scratch}}};
inline constexpr Choices<Protocol, 3> protocols = {
    {{"simple", Protocol::simple}, {"ll", Protocol::ll}, {"ll128", Protocol::ll128}}};
inline constexpr Choices<Share, 13> collectives = {{{"allreduce", Share::neither},
                                                    {"allgather", Share::input},
                                                    {"alltoall", Share::neither},
                                                    {"alltoallv", Share::neither},
                                                    {"reduce", Share::neither},
                                                    {"broadcast", Share::neither},
                                                    {"reduce_scatter", Share::output},
                                                    {"reducescatter", Share::output},
                                                    {"gather", Share::input},
                                                    {"scatter", Share::output},
                                                    {"send", Share::neither},
                                                    {"recv", Share::neither},
                                                    {"custom", Share::neither}}};

class XmlReader {
 public:
  XmlReader(std::string text, std::string name) : text_(std::move(text)), name_(std::move(name)) {}

  [[nodiscard]] Program read() const {
    pugi::xml_document document;
    if (const pugi::xml_parse_result parsed =
            document.load_buffer(text_.data(), text_.size(), pugi::parse_default, pugi::encoding_utf8);
        !parsed) {
      refuse_at(parsed.offset, fmt::format("the XML is damaged or cut off: {}", parsed.description()));
    }
    const pugi::xml_node algo = document.document_element();
    if (std::string_view(algo.name()) != "algo") {
      refuse(algo, "an MSCCL schedule has <algo> as its root");
    }
    if (const pugi::xml_node second = algo.next_sibling("algo")) {
      refuse(second, "a file holds one schedule");
    }
    const bool in_place = optional_number(algo, "inplace", 1) != 0;
    Program program{.name = algo.attribute("name").value(),
                    .protocol = choice(algo, "proto", protocols),
                    .share = choice(algo, "coll", collectives),
                    .chunks = number(algo, "nchunksperloop"),
                    .in_place = in_place,
                    .out_of_place = !in_place || optional_number(algo, "outofplace", 1) != 0};
    const std::vector<pugi::xml_node> gpus = numbered(algo, "gpu");
    if (const GpuId count = number(algo, "ngpus", max_gpus); count != gpus.size() || count < 2) {
      refuse(algo,
             fmt::format("ngpus is {} and there are {} <gpu> elements; both must be the same, from 2 up",
                         count, gpus.size()));
    }
    for (const pugi::xml_node& gpu : gpus) {
      program.gpus.push_back(read_gpu(gpu));
    }
    return program;
  }

 private:
  [[nodiscard]] Gpu read_gpu(const pugi::xml_node& node) const {
    const auto copies = node.children("copy");
    Gpu gpu{.input_chunks = number(node, "i_chunks"),
            .output_chunks = number(node, "o_chunks"),
            .scratch_chunks = number(node, "s_chunks"),
            .copies = static_cast<std::uint32_t>(std::distance(copies.begin(), copies.end()))};
    for (const pugi::xml_node& tb : numbered(node, "tb")) {
      Block& block = gpu.blocks.emplace_back(Block{.send = number_or_none(tb, "send"),
                                                   .receive = number_or_none(tb, "recv"),
                                                   .channel = number(tb, "chan")});
      for (const pugi::xml_node& step : tb.children("step")) {
        if (number(step, "s") != block.steps.size()) {
          refuse(step, fmt::format("s is {}, but this is step {} of its block", number(step, "s"),
                                   block.steps.size()));
        }
        block.steps.push_back(read_step(step));
      }
    }
    return gpu;
  }

  [[nodiscard]] Step read_step(const pugi::xml_node& node) const {
    Step step{.type = choice(node, "type", step_types),
              .count = number(node, "cnt"),
              .announces = number(node, "hasdep", 1) != 0};
    if (reads_source(step.type)) {
      step.source = {choice(node, "srcbuf", buffers), number(node, "srcoff")};
    }
    if (writes_destination(step.type)) {
      step.destination = {choice(node, "dstbuf", buffers), number(node, "dstoff")};
    }
    if (const std::optional<std::uint32_t> block = number_or_none(node, "depid")) {
      step.after = {.block = *block, .step = number(node, "deps")};
    }
    return step;
  }

  /// The children of one kind, ordered by their ids, which must run from 0 without gaps.
  [[nodiscard]] std::vector<pugi::xml_node> numbered(const pugi::xml_node& parent, const char* kind) const {
    const auto children = parent.children(kind);
    std::vector<pugi::xml_node> nodes(
        static_cast<std::size_t>(std::distance(children.begin(), children.end())));
    for (const pugi::xml_node& child : children) {
      const std::uint32_t id = number(child, "id");
      if (id >= nodes.size() || !nodes[id].empty()) {
        refuse(child, fmt::format("id is {}, but the {} ids must run from 0 to {}, each once", id,
                                  nodes.size(), nodes.size() - 1));
      }
      nodes[id] = child;
    }
    return nodes;
  }

  [[nodiscard]] std::string_view text(const pugi::xml_node& node, const char* key) const {
    const pugi::xml_attribute attribute = node.attribute(key);
    if (!attribute) {
      refuse(node, fmt::format("{} is missing", key));
    }
    for (pugi::xml_attribute later = attribute.next_attribute(); !later.empty();
         later = later.next_attribute()) {
      if (std::string_view(later.name()) == key) {
        refuse(node, fmt::format("{} appears twice", key));
      }
    }
    return ratsim::detail::trim(attribute.value());
  }

  [[nodiscard]] std::uint32_t number(const pugi::xml_node& node, const char* key,
                                     std::uint32_t most = ratsim::detail::max_count - 1) const {
    const std::string_view digits = text(node, key);
    try {
      return static_cast<std::uint32_t>(ratsim::detail::parse_whole(digits, most));
    } catch (const InputError& error) {
      refuse(node, fmt::format("{}: {}", key, error.what()));
    }
  }

  [[nodiscard]] std::uint32_t optional_number(const pugi::xml_node& node, const char* key,
                                              std::uint32_t most) const {
    return node.attribute(key).empty() ? 0 : number(node, key, most);
  }

  [[nodiscard]] std::optional<std::uint32_t> number_or_none(const pugi::xml_node& node,
                                                            const char* key) const {
    return text(node, key) == "-1" ? std::nullopt : std::optional(number(node, key));
  }

  template <std::regular T, std::size_t Count>
  [[nodiscard]] T choice(const pugi::xml_node& node, const char* key,
                         const Choices<T, Count>& choices) const {
    const std::string given = ratsim::detail::lower_case(text(node, key));
    std::vector<std::string_view> names;
    for (const auto& [name, value] : choices) {
      if (name == given) {
        return value;
      }
      names.push_back(name);
    }
    refuse(node,
           fmt::format("{} {} is not one of {}", key, quote(text(node, key)), ratsim::detail::join(names)));
  }

  [[noreturn]] void refuse(const pugi::xml_node& node, std::string_view cause) const {
    refuse_at(node.offset_debug(), fmt::format("<{}>: {}", node.name(), cause));
  }

  [[noreturn]] void refuse_at(std::ptrdiff_t offset, std::string_view cause) const {
    const std::string_view before =
        std::string_view(text_).substr(0, static_cast<std::size_t>(std::max<std::ptrdiff_t>(offset, 0)));
    throw InputError(fmt::format("{}:{}: {}", name_, std::ranges::count(before, '\n') + 1, cause));
  }

  std::string text_;
  std::string name_;
};

}  // namespace detail

/// `name` stands for the stream in messages.
[[nodiscard]] inline Program read_xml(std::istream& stream, const std::string& name) {
  return detail::XmlReader(ratsim::detail::read_text(stream, name), name).read();
}

[[nodiscard]] inline Program read_xml(const std::filesystem::path& path) {
  std::ifstream stream = ratsim::open_input(path);
  return read_xml(stream, path.string());
}

}  // namespace ratsim::msccl
