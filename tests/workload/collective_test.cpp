#include <algorithm>
#include <map>
#include <set>

#include "ratsim/workload/alltoall.hpp"
#include "ratsim/workload/alltoallv.hpp"
#include "ratsim/workload/collective.hpp"
#include "ratsim/workload/memory_pool.hpp"
#include "support/catch.hpp"
#include "support/graphs.hpp"

namespace {

using namespace ratsim;
using enum CollectiveKind;
using support::ancestors;
using support::remote_transfers;

/// For each byte of a buffer, the GPUs whose input has gone into it.
using Content = std::vector<std::multiset<GpuId>>;

/// Runs a graph on symbols. A step knows only of the data that reached its GPU in steps that it waits for.
class DataFlow {
 public:
  DataFlow(const Collective& shape, const Group& group)
      : shape_(shape), group_(group), workload_(shape.gpus) {
    const Frontier ends = add_collective(workload_, shape);
    for (const GpuId gpu : group) {
      ends_.push_back(workload_.add_delay({.gpu = gpu}, ends[gpu]));
    }
    before_ = ancestors(workload_);
    for (StepId step = 0; step < workload_.size(); ++step) {
      const Transfer* moved = workload_.transfer(step);
      if (moved != nullptr && moved->source != moved->destination && rank_of(moved->source) < group.size()) {
        carried_[step] = content_at(step, moved->source);
      }
    }
  }

  [[nodiscard]] Content final_content(std::size_t rank) const {
    return content_at(ends_[rank], group_[rank]);
  }

  /// The rank whose share holds a byte.
  [[nodiscard]] std::size_t owner(std::uint64_t byte) const {
    GpuId rank = 0;
    for (std::uint64_t end = share(0); end <= byte; end += share(++rank)) {
    }
    return rank;
  }

 private:
  [[nodiscard]] std::uint64_t share(GpuId rank) const {
    return shape_.size.count() / group_.size() + (rank < shape_.size.count() % group_.size() ? 1 : 0);
  }

  [[nodiscard]] std::size_t rank_of(GpuId gpu) const {
    return static_cast<std::size_t>(std::ranges::find(group_, gpu) - group_.begin());
  }

  [[nodiscard]] bool has_input(GpuId gpu, std::uint64_t byte) const {
    if (shape_.kind == broadcast) {
      return rank_of(gpu) == shape_.root;
    }
    return shape_.kind == all_reduce || shape_.kind == reduce_scatter || owner(byte) == rank_of(gpu);
  }

  /// Data in scratch counts only once a reduction on that GPU has followed it.
  [[nodiscard]] bool reduced(StepId arrival, StepId step, GpuId gpu) const {
    return std::ranges::any_of(before_[step], [&](StepId between) {
      const Transfer* work = workload_.transfer(between);
      return work != nullptr && work->source == gpu && work->destination == gpu &&
             before_[between].contains(arrival);
    });
  }

  void take(StepId arrival, Content& content) const {
    const Transfer& moved = *workload_.transfer(arrival);
    const bool partial = moved.npa >= 0x200000_npa;
    std::uint64_t first = moved.npa.value() % 0x200000;
    if (partial && shape_.algorithm == Algorithm::all_pairs) {
      REQUIRE(first == rank_of(moved.source) * moved.bytes.count());
      for (first = 0; owner(first) != rank_of(moved.destination); ++first) {
      }
    }
    for (std::uint64_t byte = first; byte < first + moved.bytes.count(); ++byte) {
      if (!partial) {
        content.at(byte).clear();
      }
      content.at(byte).insert(carried_.at(arrival)[byte].begin(), carried_.at(arrival)[byte].end());
    }
  }

  [[nodiscard]] Content content_at(StepId step, GpuId gpu) const {
    Content content(shape_.size.count());
    for (std::uint64_t byte = 0; byte < content.size(); ++byte) {
      if (has_input(gpu, byte)) {
        content[byte] = {gpu};
      }
    }
    for (const StepId earlier : before_[step]) {
      const Transfer* moved = workload_.transfer(earlier);
      if (carried_.contains(earlier) && moved->destination == gpu &&
          (moved->npa < 0x200000_npa || reduced(earlier, step, gpu))) {
        take(earlier, content);
      }
    }
    return content;
  }

  Collective shape_;
  Group group_;
  Workload workload_;
  std::vector<StepId> ends_;
  std::vector<std::set<StepId>> before_;
  std::map<StepId, Content> carried_;
};

void check_definition(const Collective& shape, const Group& group) {
  const DataFlow flow(shape, group);
  const std::multiset<GpuId> everyone(group.begin(), group.end());
  for (std::size_t rank = 0; rank < group.size(); ++rank) {
    const Content content = flow.final_content(rank);
    for (std::uint64_t byte = 0; byte < content.size(); ++byte) {
      if (shape.kind == broadcast) {
        REQUIRE(content[byte] == std::multiset{group[shape.root]});
      } else if (shape.kind == all_gather || shape.kind == all_to_all) {
        REQUIRE(content[byte] == std::multiset{group[flow.owner(byte)]});
      } else if (shape.kind == all_reduce || flow.owner(byte) == rank) {
        REQUIRE(content[byte] == everyone);
      }
    }
  }
}

TEST_CASE("Each collective leaves the data that its definition says, and moves the least bytes") {
  const CollectiveKind kind = GENERATE(all_to_all, all_reduce, all_gather, reduce_scatter, broadcast);
  const Algorithm algorithm = GENERATE(Algorithm::all_pairs, Algorithm::ring);
  if (kind == all_to_all && algorithm == Algorithm::ring) {
    CHECK_REFUSED("no ring", collective({.kind = kind, .algorithm = algorithm}));
    return;
  }
  for (const std::vector<Group>& groups :
       std::vector<std::vector<Group>>{{{0, 1}}, {{0, 1, 2, 3, 4, 5, 6}}, {{6, 2, 4}, {1, 0, 5, 3}}}) {
    for (const Bytes size : {3_B, 24_B, 25_B}) {
      INFO(static_cast<int>(kind) << " " << static_cast<int>(algorithm) << " " << groups[0].size() << " "
                                  << size.count());
      const Collective shape{
          .kind = kind, .gpus = 7, .size = size, .algorithm = algorithm, .groups = groups, .root = 1};
      Bytes expected;
      for (const Group& group : groups) {
        check_definition(shape, group);
        expected += size * (group.size() - 1) * (kind == all_reduce ? 2 : 1);
      }
      CHECK(collective(shape).bytes() == expected);
    }
  }
}

TEST_CASE("Each GPU of a four-GPU all-gather with 1 MiB shards receives 3 MiB") {
  std::map<GpuId, Bytes> received;
  for (const Transfer& moved : remote_transfers(
           collective({all_gather, 4, 4_MiB, GENERATE(Algorithm::all_pairs, Algorithm::ring)}))) {
    received[moved.destination] += moved.bytes;
  }
  CHECK(received == std::map<GpuId, Bytes>{{0, 3_MiB}, {1, 3_MiB}, {2, 3_MiB}, {3, 3_MiB}});
}

TEST_CASE("The All-to-All among the collectives is the plain one, and a ring talks only to the next rank") {
  CHECK(remote_transfers(collective({all_to_all, 5, 1003_B})) == remote_transfers(alltoall({5, 1003_B})));
  for (const Transfer& moved : remote_transfers(collective({all_reduce, 5, 1_KiB, Algorithm::ring}))) {
    CHECK(moved.destination == (moved.source + 1) % 5);
  }
}

TEST_CASE("Groups that cannot be are refused") {
  CHECK_REFUSED("GPU 1 is in two groups", collective({.groups = {{0, 1}, {1, 2}}}));
  CHECK_REFUSED("GPU 2 is twice", collective({.groups = {{2, 2}}}));
  CHECK_REFUSED("GPU 16 does not exist", collective({.groups = {{0, 16}}}));
  CHECK_REFUSED("the root is rank 2", collective({.kind = broadcast, .groups = {{0, 1}}, .root = 2}));
}

TEST_CASE("All-to-All-v packs each receiver's buffer in order of source") {
  const TrafficMatrix matrix = {{7_B, 10_B, 0_B}, {20_B, 0_B, 30_B}, {40_B, 50_B, 0_B}};
  CHECK(remote_transfers(alltoallv({.matrix = matrix, .groups = {{4, 1, 2}}})) ==
        std::vector<Transfer>{{4, 1, 0_npa, 10_B},
                              {1, 4, 7_npa, 20_B},
                              {1, 2, 0_npa, 30_B},
                              {2, 4, 27_npa, 40_B},
                              {2, 1, 10_npa, 50_B}});
  CHECK(alltoallv({.matrix = matrix}).gpus() == 3);
  CHECK_REFUSED("needs a matrix of 2 rows", alltoallv({.matrix = matrix, .groups = {{0, 1}}}));
}

TEST_CASE("Through a pool, a GPU reads only what was written, and only after its doorbell") {
  const CollectiveKind kind = GENERATE(all_to_all, all_reduce, all_gather, reduce_scatter, broadcast);
  const Workload workload = collective({.kind = kind, .gpus = 3, .size = 12_KiB}, MemoryPool{});
  const std::vector<std::set<StepId>> before = ancestors(workload);
  std::map<std::pair<GpuId, Npa>, StepId> written;
  std::map<std::pair<GpuId, GpuId>, Bytes> got;
  std::map<GpuId, GpuId> writers;
  for (StepId step = 0; step < workload.size(); ++step) {
    const Transfer& moved = *workload.transfer(step);
    if (moved.destination < 3) {
      continue;
    }
    if (moved.op == Op::store) {
      REQUIRE(written.emplace(std::pair(moved.destination, moved.npa), step).second);
      REQUIRE(writers.emplace(moved.destination, moved.source).first->second == moved.source);
    } else if (moved.flag_bytes == 0_B) {
      const StepId store = written.at({moved.destination, moved.npa});
      REQUIRE(before[step].contains(written.at({moved.destination, moved.npa + moved.bytes})));
      REQUIRE(before[step].contains(store));
      got[{workload.transfer(store)->source, moved.source}] += moved.bytes;
    }
  }
  CHECK(writers.size() == (kind == broadcast ? 4 : 6));
  CHECK(got.size() == (kind == broadcast ? 2 : 6));
  const std::map<CollectiveKind, Bytes> more = {{broadcast, 12_KiB}, {all_reduce, 8_KiB}};
  for (const auto& [ends, bytes] : got) {
    CHECK(bytes == (more.contains(kind) ? more.at(kind) : 4_KiB));
  }
}

}  // namespace
