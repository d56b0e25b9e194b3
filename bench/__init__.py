"""`./dev bench`: Weir and Apache Fluss under the same load. The method is in docs/benchmark-method.md."""
