#include <sstream>
#include <string>
#include <vector>

#include "ratsim/io/nccl_times_reader.hpp"
#include "support/catch.hpp"

namespace {

using namespace ratsim;

const std::string four_ranks =
    "# nThread 1 nGpus 4 minBytes 8\n#  Rank  0 Pid 7\n#  Rank  1 Pid 7\n#  Rank  2 Pid 7\n#  Rank  3 Pid "
    "7\n";
const std::string new_columns =
    "#  size  count  type  redop  root  time  algbw  busbw #wrong  time  algbw  busbw #wrong\n";
const std::string reduce_row =
    "  1048576  262144  float  sum  -1  20.5  51.15  76.73  0  19.0  55.19  82.78  0\n";

std::vector<TimedCollective> times_in(const std::string& text, const std::string& name = "all_reduce.log") {
  std::istringstream stream(text);
  return read_nccl_times(stream, name);
}

TEST_CASE("A log of nccl-tests gives its times out of place, however it was saved") {
  const std::vector<TimedCollective> expected = {{CollectiveKind::all_reduce, 4, 1_MiB, 20'500_ns}};
  const std::string log = four_ranks + new_columns + reduce_row;
  CHECK(times_in(log) == expected);
  CHECK(times_in("# Collective test starting: all_reduce_perf\n" + log, "slurm-17.out") == expected);
  CHECK(times_in(four_ranks + "host:7:7 [0] NCCL INFO Init COMPLETE\n" + new_columns +
                 "0 0 float sum -1 1.2 0.00 0.00 0 1.2 0.00 0.00 0\n" + reduce_row) == expected);
  CHECK(times_in(log + "1048576 524288 half sum -1 41.0 25.58 38.36 0 40.0 26.21 39.32 0\n") == expected);
  std::string tagged = "\xEF\xBB\xBF";
  for (const std::string_view line : detail::split(log, "\n")) {
    tagged += "[1,0]<stdout>:" + std::string(line) + "\r\n";
  }
  CHECK(times_in(tagged) == expected);
  CHECK(times_in(four_ranks + " 0: " + new_columns + "12: " + reduce_row) == expected);
  CHECK(
      times_in("# Rank 0 Pid 7 on a\n# Rank 3 Pid 7 on b\n" + new_columns + reduce_row).at(0).several_hosts);
  // Older versions have no root, and leave the reduction of an All-to-All blank.
  CHECK(times_in(
            four_ranks + "# size count type redop time algbw busbw error\n4096 256 float 9.5 0.43 0.32 N/A\n",
            "alltoall.txt") == std::vector<TimedCollective>{{CollectiveKind::all_to_all, 4, 4_KiB, 9500_ns}});
}

TEST_CASE("aiconfigurator's table counts elements and milliseconds") {
  CHECK(times_in("op_name,nccl_dtype,num_gpus,message_size,latency\nall_gather,half,2,256,0.00531\nall_"
                 "gather,int8,2,512,0.006\n",
                 "t.csv") == std::vector<TimedCollective>{{CollectiveKind::all_gather, 2, 512_B, 5310_ns}});
}

TEST_CASE("A log that cannot be trusted is refused with its line") {
  const std::string head = four_ranks + new_columns;
  CHECK_THROWS_WITH(times_in(head + reduce_row, "run.log"),
                    contains("run.log:7") && contains("--collective"));
  CHECK_THROWS_WITH(times_in(head + reduce_row, "all_gather.log"), contains("busbw over algbw is not 0.75"));
  CHECK_THROWS_WITH(times_in(head + "1048576 262144 float sum -1 20"), contains(":7: the row is cut short"));
  CHECK_THROWS_WITH(times_in(reduce_row), contains(":1: this row has no list of ranks"));
  CHECK_THROWS_WITH(times_in("# Collective test starting: sendrecv_perf\n" + head),
                    contains("'sendrecv_perf' is not one of"));
  CHECK_THROWS_WITH(times_in("#  Rank 4 Group 1 Pid 7\n"), contains("split into groups"));
  CHECK_THROWS_WITH(times_in(head), contains("has no times"));
  CHECK_THROWS_WITH(times_in(head + "8 2 float sum -1host:7:7 [0] NCCL INFO Connected all rings\n"),
                    contains("NCCL_DEBUG_FILE"));
}

}  // namespace
