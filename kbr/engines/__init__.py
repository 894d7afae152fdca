"""The two engines that decide which rules follow from the knowledge, and what is built on both.

Start with `protocol`, which says what an engine is asked. `native` answers with closures in compiled kernels,
and `asp` answers independently with clingo. `proving` and `derivations` turn either engine's answer into a
proof for the checker. `verification`, `closures` and `differences` run both engines, for `kbr verify`, `kbr
closure` and `kbr diff`.
"""
