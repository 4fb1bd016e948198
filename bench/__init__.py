"""keelson's benchmarks. docs/performance.md has the method."""
