"""A synthetic wiki, generated from a seed, for the demo, the tests and the benchmarks."""
