"""How much a cold Link MMU slows an All-to-All, by its size and by the time of a page-table read."""

import ratsim

result = ratsim.sweep("alltoall", gpus=16, vary={"size": "256KiB..16MiB", "walker.read_latency": ["100ns", "270ns"]})
table = result.table()
print(table[["size", "walker.read_latency", "slowdown", "walks"]])

chart = table.pivot(index="size", columns="walker.read_latency", values="slowdown").plot(logx=True, marker="o")
chart.set(xlabel="Bytes from each GPU", ylabel="Slowdown")
chart.legend(title="Read latency (ns)")
chart.figure.savefig("slowdown.png")
