/* Which instruction set to use. The Makefile's flags for each must match what is asked here. */
#include "kernels/cpu/isa.h"

Isa isa_best(void)
{
#ifdef __x86_64__
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") ||
        !__builtin_cpu_supports("bmi2"))
        return ISA_PORTABLE;
    if (!__builtin_cpu_supports("avx512f") || !__builtin_cpu_supports("avx512bw") ||
        !__builtin_cpu_supports("avx512vl") || !__builtin_cpu_supports("avx512dq") ||
        !__builtin_cpu_supports("avx512vbmi"))
        return ISA_AVX2;
    return ISA_AVX512;
#else
    return ISA_PORTABLE;
#endif
}

const char *isa_name(Isa isa)
{
    static const char *const names[ISA_COUNT] = {"portable", "AVX2", "AVX-512"};
    return names[isa];
}
