about: Making something faster or smaller
strong: [slow, speed up, faster, optimize, optimise, latency, bottleneck, benchmark, throughput, memory usage,
  too long to, takes forever, takes ages, sluggish, too much memory, flame graph, speed]
weak: [performance, profile, cache, cpu, seconds, scale, takes, minutes, ms, lag, reduce]
slots: {file: path, address: url}
guidance: Measure before you change anything. Change what the measurement points to, and measure again.
