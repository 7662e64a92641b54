#include <sstream>

#include "ratsim/io/traffic_matrix.hpp"
#include "support/catch.hpp"

namespace {

using namespace ratsim;

TrafficMatrix matrix_of(const std::string& text) {
  std::istringstream stream(text);
  return read_traffic_matrix(stream, "m");
}

const TrafficMatrix three = {{0_B, 1_B, 2_B}, {3_B, 0_B, 4_B}, {5_B, 6_B, 0_B}};

TEST_CASE("Labels decide the order of a matrix") {
  for (const char* text :
       {"src,gpu2,gpu0,gpu1\ngpu1,4,3,0\ngpu2,0,5,6\ngpu0,2,0,1\n", ",2,0,1\n1,4,3,\n2,,5,6\n0,2,,1\n",
        "Total bytes,2,0,1\n0,2,0,1\n1,4,3,0\n2,0,5,6\n",
        "to3 to1 to2\nfrom2 4 3 0\nfrom3 0 5 6\nfrom1 2 0 1\n",
        ",n0g10,n0g9,n1g0\nn0g10,0,3,4\nn0g9,1,0,2\nn1g0,6,5,0\n"}) {
    INFO(text);
    CHECK(matrix_of(text) == three);
  }
}

TEST_CASE("A rank that the labels pass over is idle") {
  CHECK(matrix_of(",gpu0,gpu2\ngpu0,0,7\ngpu2,8,0\n") ==
        TrafficMatrix{{0_B, 0_B, 7_B}, {0_B, 0_B, 0_B}, {8_B, 0_B, 0_B}});
  CHECK(matrix_of(",4,5\n4,0,7\n5,8,0\n").at(4).at(5) == 7_B);
}

TEST_CASE("Totals are no rank") {
  const char* pivot_table =
      "Sum of bytes,Column Labels\nRow Labels,0,1,2,Grand Total\n"
      "0,,1,2,3\n1,3,,4,7\n2,5,6,,11\nGrand Total,8,7,6,21\n";
  for (const char* text : {"src,a,b,c,Total\na,0,1,2,3\nb,3,0,4,7\nc,5,6,0,11\nTotal,8,7,6,21\n",
                           "src,0,1,2,All\n0,0,1,2,3\n1,3,0,4,7\n2,5,6,0,11\nAll,8,7,6,21\n", pivot_table,
                           ",g0,g1,g2,total\ng0,0,1,2,3\ng1,3,0,4,7\ng2,5,6,0,11\ntotal,8,7,6,\n",
                           ",sum,g0,g1,g2\ng0,3,0,1,2\ng1,7,3,0,4\ng2,11,5,6,0\n",
                           "g0,0,1,2\ng1,3,0,4\ng2,5,6,0\nTOTAL,8,7,6\n"}) {
    INFO(text);
    CHECK(matrix_of(text) == three);
  }
  CHECK_REFUSED("m:4: the last row and column hold the sums",
                matrix_of("0,1,2,3\n3,0,4,7\n5,6,0,11\n8,7,6,21\n"));
  CHECK_REFUSED("'Mean' has no number", matrix_of(",g0,g1,Mean\ng0,0,2,1\ng1,4,0,2\nMean,2,1,1\n"));
}

TEST_CASE("A matrix takes the unit that its header or a title gives") {
  const TrafficMatrix expected = {{0_B, 1536_B}, {2_KiB, 0_B}};
  for (const char* text :
       {"KiB,a,b\na,0,1.5\nb,2,0\n", "Traffic (KiB)\n0;1,5\n2;0\n", "Run with 16 MiB\n0,1536\n2048,0\n"}) {
    INFO(text);
    CHECK(matrix_of(text) == expected);
  }
}

TEST_CASE("Labels that leave the order in doubt are refused") {
  CHECK_REFUSED("m:1: the labels are out of order, and the rows have none", matrix_of("g1,g0\n0,7\n8,0\n"));
  CHECK_REFUSED("m:3: 'g2' has a row, but no column", matrix_of(",g0,g1\ng0,0,7\ng2,8,0\n"));
  CHECK_REFUSED("m:1: these numbers may be labels or sizes", matrix_of(",256,512\n256,,8\n512,8,\n"));
  CHECK_REFUSED("'n7g0' and 'g1' are not numbered alike", matrix_of(",g0,g1\nn7g0,0,7\ng1,8,0\n"));
  CHECK_REFUSED("the label 'g0' appears twice", matrix_of(",g0,g1\ng0,0,7\ng0,8,0\n"));
  CHECK_REFUSED("m:3: the row has 4 sizes", matrix_of("0,7,7\n1,0,7\n2,7,0,7\n"));
}

}  // namespace
