#pragma once

#include "ratsim/io/detail/table/column_name.hpp"

// The columns that traces and transfer tables share, under the names that people give them.
namespace ratsim::detail {

inline constexpr Column npa_column = {
    .name = "npa",
    .type = ColumnType::address,
    .synonyms =
        "address addr dstaddr dstaddress dstnpa destaddr destaddress destinationaddress targetaddress "
        "remoteaddr remoteaddress memaddr memoryaddress physicaladdress physaddr paddr pa virtualaddress "
        "vaddr va",
    .hints = "npa addr offset"};

inline constexpr Column src_column = {.name = "src",
                                      .synonyms = "source sender from initiator requester",
                                      .hints = "src source send from origin initiator requester"};

inline constexpr Column dst_column = {
    .name = "dst",
    .synonyms = "dest destination receiver to target",
    .hints = "dst dest receiver recv to target gpu rank node device peer mmu"};

inline constexpr Column op_column = {
    .name = "op",
    .type = ColumnType::op,
    .synonyms = "operation opcode optype rw readwrite cmd command accesstype reqtype requesttype",
    .hints = "op oper type kind access read write load store"};

inline constexpr Column bytes_column = {.name = "bytes",
                                        .type = ColumnType::size,
                                        .synonyms = "size length len nbytes numbytes msgsize messagesize",
                                        .hints = "byte size len length"};

inline constexpr Column tenant_column = {
    .name = "tenant", .synonyms = "asid pasid vmid", .hints = "tenant asid pasid vm vmid"};

inline constexpr Column time_column = {
    .name = "time_ns",
    .type = ColumnType::time,
    .synonyms = "time timestamp ts t start starttime arrival arrivaltime issue issuetime earliest",
    .hints = "time ts t start begin arriv issue when date tick cycle clock clk"};

inline constexpr Column after_column = {
    .name = "after",
    .type = ColumnType::text,
    .synonyms =
        "dependson depends dep deps dependency dependencies waitfor waitsfor predecessor predecessors",
    .hints = "after dep deps depend wait parent pred prev prereq follows requires needs blocked"};

}  // namespace ratsim::detail
