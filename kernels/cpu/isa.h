/* The instruction sets that the CPU's kernels are built for, and the choice among them. */
#ifndef KERNELS_CPU_ISA_H
#define KERNELS_CPU_ISA_H

enum { CACHE_LINE = 64 };

/* Each includes those before it. */
typedef enum Isa { ISA_PORTABLE, ISA_AVX2, ISA_AVX512, ISA_COUNT } Isa;

/* A kernel's source is built once for each, with ISA set to the suffix that this gives a name. */
#define PER_ISA(name) ISA_EXPAND(name, ISA)
#define ISA_EXPAND(name, isa) ISA_PASTE(name, isa)
#define ISA_PASTE(name, isa) name##_##isa

/* Fills an array of ISA_COUNT with name_portable and the others that this build has. */
/* clang-format off */
#if !defined(__x86_64__)
#define EACH_ISA(name) {name##_portable}
#elif defined(WITHOUT_AVX512)
#define EACH_ISA(name) {name##_portable, name##_avx2}
#else
#define EACH_ISA(name) {name##_portable, name##_avx2, name##_avx512}
#endif
/* clang-format on */

/* The best instruction set that this processor and this build have. */
Isa isa_best(void);
const char *isa_name(Isa isa);

#endif
