//! The examples and benchmarks of nn.
