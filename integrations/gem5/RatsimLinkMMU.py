"""The parameters of ratsim's Link MMU. Its clock is the setting mmu.clock, so it has no clock domain."""

from m5.params import Param, RequestPort, VectorParam, VectorResponsePort
from m5.SimObject import SimObject


class RatsimLinkMMU(SimObject):
    type = "RatsimLinkMMU"
    cxx_header = "link_mmu.hh"
    cxx_class = "gem5::RatsimLinkMMU"

    fabric_ports = VectorResponsePort("Take NPAs. A port's index is its source GPU")
    mem_side_port = RequestPort("Sends SPAs")

    preset = Param.String("", "One of ratsim's presets")
    config = Param.String("", "A ratsim settings file, which wins over the preset")
    set = VectorParam.String([], "Settings as key=value, which win over the file")
    stations = VectorParam.UInt32([], "The station of each port; by default fabric.routing chooses")
    input_queue = Param.UInt32(0, "How many requests may wait at a station; 0 for any number")
    gpu = Param.UInt32(0, "The GPU that it belongs to, which fabric.routing may ask")
    ranges = VectorParam.AddrRange([], "The NPAs that it answers; by default the memory's addresses")
