"""The machine: kernels, threads, memory, progress and files."""
