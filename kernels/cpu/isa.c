#include "kernels/cpu/isa.h"

#ifdef __x86_64__
#include "kernels/cpu/x86/detect.h"
#else
#define detect_isa() ISA_PORTABLE
#endif

Isa isa_best(void)
{
    const Isa isa = detect_isa();
#ifdef WITHOUT_AVX512
    if (isa == ISA_AVX512)
        return ISA_AVX2;
#endif
    return isa;
}

const char *isa_name(Isa isa)
{
    static const char *const names[ISA_COUNT] = {"portable", "AVX2", "AVX-512"};
    return names[isa];
}
