# Makes the input of scripts/gate: twenty copies of a profile's process, with 200 call sites each.
def frame($name; $line): {module: "server", function: $name, file: "server.cpp", line: $line};

def site($n): {
  frames: [frame("Table<\($n % 50)>::grow(unsigned long)"; $n), frame("handle_\($n % 7)"; 9), frame("main"; 3)],
  allocations: 15, allocated_bytes: (600 * $n), live_bytes: (100 * $n), at_peak_bytes: (400 * $n)
};

.processes |= [.[0] + {pid: range(1000; 1020), sites: [site(range(1; 201))]}]
