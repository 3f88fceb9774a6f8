"""How code runs: the JIT decorator, SIMD tiles, and blocks of rows on threads."""
