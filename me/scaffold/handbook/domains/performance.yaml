about: Making something faster or smaller
strong: [slow, speed up, faster, optimize, optimise, latency, bottleneck, benchmark, throughput, memory usage]
weak: [performance, profile, cache, cpu, seconds, scale]
slots: {file: path, address: url}
guidance: Measure before you change anything. Change what the measurement points to, and measure again.
