"""What the benchmarks share: data, peers, timing and the report."""
