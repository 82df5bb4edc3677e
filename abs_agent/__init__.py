"""The search engine. It knows nothing of tables, kernels or benchmarks."""
