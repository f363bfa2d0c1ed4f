#include "kernels/cpu/isa.h"

#ifdef __x86_64__
#include "kernels/cpu/x86/detect.h"
#else
#define detect_isa() ISA_PORTABLE
#endif

Isa isa_best(void)
{
    return detect_isa();
}

const char *isa_name(Isa isa)
{
    static const char *const names[ISA_COUNT] = {"portable", "AVX2", "AVX-512"};
    return names[isa];
}
