/* What this process may use of the machine. */
#ifndef BASE_CPU_H
#define BASE_CPU_H

#include <stdint.h>

typedef enum { CPU_PORTABLE, CPU_AVX2 } CpuLevel;

/* CPU_AVX2 stands for the whole x86-64-v3 set. TUPLEKIT_CPU=portable in the environment turns it off. */
CpuLevel cpu_level(void);

/* The CPUs in the affinity mask, or the cgroup's quota if that is less. */
unsigned cpu_count(void);

/* The machine's memory in bytes, or the cgroup's limit if that is less. */
uint64_t cpu_memory(void);

/*
 * Defines `name` from the always-inlined `name##_body`, compiled once per CPU level, for loops that the
 * compiler can vectorise by itself.
 */
#if defined(__x86_64__)
#define TARGET_AVX2 __attribute__((target("avx2,bmi,bmi2,popcnt,sse4.2")))
#else
#define TARGET_AVX2
#endif
#define CPU_CLONES(result, name, parameters, arguments) \
    TARGET_AVX2 static result name##_avx2 parameters { return name##_body arguments; } \
    static result name parameters { return cpu_level() == CPU_AVX2 ? name##_avx2 arguments : name##_body arguments; }

#endif
