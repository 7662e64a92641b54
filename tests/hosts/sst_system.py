"""An SST configuration: sources, the Link MMU and a memory, on links of 1 ns. Its argument is a JSON file."""

import json
import sys
from pathlib import Path

import sst

job = json.loads(Path(sys.argv[1]).read_text())
mmu = sst.Component("mmu", "ratsim.LinkMMU")
mmu.addParams(job["mmu"])
mmu.enableAllStatistics()
sst.setStatisticLoadLevel(1)
sst.setStatisticOutput("sst.statOutputCSV", {"filepath": "stats.csv", "separator": ","})


def port_of(component, slot, index=0):
    return component.setSubComponent(slot, "memHierarchy.standardInterface", index), "lowlink", "1ns"


for slot, (name, arrivals) in enumerate(job["sources"].items()):
    source = sst.Component(name, "ends.End")
    times, addresses = zip(*arrivals)
    source.addParams({"times": list(times), "addresses": list(addresses), "read_back": "real_memory" in job})
    sst.Link(f"in{slot}").connect(port_of(source, "port"), port_of(mmu, "fabric", slot))

if "real_memory" in job:
    memory = sst.Component("memory", "memHierarchy.MemController")
    memory.addParams({"clock": "1GHz", "backing": "malloc", "addr_range_start": 0, "addr_range_end": 2**26 - 1})
    memory.setSubComponent("backend", "memHierarchy.simpleMem").addParams({"mem_size": "64MiB", "access_time": "50ns"})
    sst.Link("out").connect(port_of(mmu, "memory"), (memory, "highlink", "1ns"))
else:
    sst.Link("out").connect(port_of(mmu, "memory"), port_of(sst.Component("memory", "ends.End"), "port"))
