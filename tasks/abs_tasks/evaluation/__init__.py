"""Running a benchmark: samples, stored runs, shared limits, clusters and summaries."""
