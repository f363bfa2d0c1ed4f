/* Every x86-64 has these, and portable.h takes them, since no compiler finds them in plain C. */
#include <emmintrin.h>

HOST_DEVICE Vector min_u8(Vector a, Vector b)
{
    return _mm_min_epu8(a, b);
}

HOST_DEVICE Vector max_u8(Vector a, Vector b)
{
    return _mm_max_epu8(a, b);
}

HOST_DEVICE VecI32 dot_pairs_i16(Vector a, Vector b)
{
    return (VecI32)_mm_madd_epi16(a, b);
}
