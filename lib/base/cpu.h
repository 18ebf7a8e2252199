/* What this process may use of the machine. */
#ifndef BASE_CPU_H
#define BASE_CPU_H

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

typedef enum { CPU_PORTABLE, CPU_AVX2, CPU_NEON } CpuLevel;

/* CPU_AVX2 includes BMI2 and carry-less multiplication. TUPLEKIT_CPU=portable in the environment forces that level. */
CpuLevel cpu_level(void);
/* On top of CPU_AVX2, unless TUPLEKIT_CPU=avx2. It asks for VBMI2, which the CPUs that AVX-512 slows down lack. */
bool cpu_has_avx512(void);

/* The CPUs in the affinity mask, or the cgroup's quota if that is less. */
unsigned cpu_count(void);

/* The machine's memory in bytes, or the cgroup's limit if that is less. */
uint64_t cpu_memory(void);

int64_t cpu_microseconds(clockid_t clock);
/*
 * For a busy thread to call between tasks. Linux may leave a thread that feeds it waiting behind it for milliseconds,
 * even once another CPU is idle. On a loaded machine, where it would only lose its turn, this mostly does nothing.
 */
void cpu_make_way(void);

#if defined(__x86_64__)
#define TARGET_AVX2 __attribute__((target("avx2,bmi,bmi2,popcnt,pclmul,sse4.2")))
#define TARGET_AVX512 \
    __attribute__((target("avx2,bmi,bmi2,popcnt,pclmul,sse4.2,avx512f,avx512bw,avx512vbmi2,avx512vpopcntdq")))
#else
#define TARGET_AVX2
#endif

#define CPU_UNWRAP(...) __VA_ARGS__

/*
 * Defines `name` from the always-inlined `name##_body`, compiled once per CPU level: the body is its own
 * portable twin. With CPU_CLONES_BY_LEVEL the body first takes the level, as a constant.
 */
#define CPU_CLONES_OF(result, name, parameters, arguments, fast, portable) \
    TARGET_AVX2 static result name##_avx2 parameters { return name##_body fast; } \
    static result name parameters { return cpu_level() == CPU_AVX2 ? name##_avx2 arguments : name##_body portable; }
#define CPU_CLONES(result, name, parameters, arguments) \
    CPU_CLONES_OF(result, name, parameters, arguments, arguments, arguments)
#define CPU_CLONES_BY_LEVEL(result, name, parameters, arguments) \
    CPU_CLONES_OF(result, name, parameters, arguments, (CPU_AVX2, CPU_UNWRAP arguments), \
                  (CPU_PORTABLE, CPU_UNWRAP arguments))

#endif
