"""Made-up and real inputs with known truth, for the benchmarks and the tests."""
