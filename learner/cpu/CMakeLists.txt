ffdl_module(cpu LINKS device ops simd)
