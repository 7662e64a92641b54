"""A gem5 configuration: requestors, the Link MMU, a probe and a memory. Its argument is a JSON object."""

import json
import sys

import m5
from m5 import objects

job = json.loads(sys.argv[1])
system = objects.System(mem_mode=job.get("mode", "timing"))
system.clk_domain = objects.SrcClockDomain(clock="1GHz", voltage_domain=objects.VoltageDomain())
system.mmu = objects.RatsimLinkMMU(**job["mmu"])
system.monitor = objects.CommMonitor()
system.monitor.probe = objects.MemTraceProbe(trace_file="memory.trc", trace_compress=False)
system.bus = objects.NoncoherentXBar(width=64, frontend_latency=0, forward_latency=0, response_latency=0)
system.mmu.mem_side_port = system.monitor.cpu_side_port

if "traces" in job:
    system.sources = [objects.PyTrafficGen(progress_check="1s") for _ in job["traces"]]
    system.memory = objects.SimpleMemory(range=objects.AddrRange(2**57), null=True, bandwidth="1000000GiB/s")
    system.monitor.mem_side_port = system.memory.port
    system.idle_memory = objects.SimpleMemory(range=objects.AddrRange(2**57, size="1MiB"), null=True)
    system.bus.mem_side_ports = system.idle_memory.port
else:
    # Each tester checks every byte that it reads, and half of its accesses are functional.
    system.sources = [objects.MemTest(max_loads=5000, percent_uncacheable=0, size=1024, progress_interval=0,
                                      base_addr_1=0x100000, base_addr_2=0x400000) for _ in range(3)]
    system.memory = objects.SimpleMemory(range=objects.AddrRange("64MiB"), bandwidth=job["bandwidth"])
    system.monitor.mem_side_port = system.bus.cpu_side_ports
    system.bus.mem_side_ports = system.memory.port
system.system_port = system.bus.cpu_side_ports
for source in system.sources:
    source.port = system.mmu.fabric_ports

root = objects.Root(full_system=False, system=system)
m5.instantiate()
for source, trace in zip(system.sources, job.get("traces", [])):
    source.start([source.createTrace(10**10, trace), source.createExit(0)])
if "drain_at" in job:
    m5.simulate(job["drain_at"])
    m5.drain()
    print("drained at", m5.curTick())
else:
    print(m5.simulate().getCause())
