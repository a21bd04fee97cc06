/* Prints one core's peak in f32 GFLOP/s: independent multiply-adds on its widest vectors.
 * Build with -O3 -march=native. */
#include <stdio.h>
#include <time.h>

#if defined __AVX512F__
#define LANES 16
#elif defined __AVX__
#define LANES 8
#else
#define LANES 4
#endif
#define CHAINS 12
#define ROUNDS 20000000

typedef float vector __attribute__((vector_size(4 * LANES)));

int main(void) {
    volatile float factor = 0.999f, sink;
    vector chains[CHAINS], scale = (vector){0} + factor, step = scale / 700;
    for (int chain = 0; chain < CHAINS; chain++) chains[chain] = scale * (float)chain;
    clock_t start = clock();
    for (int round = 0; round < ROUNDS; round++)
        for (int chain = 0; chain < CHAINS; chain++) chains[chain] = chains[chain] * scale + step;
    for (int chain = 0; chain < CHAINS; chain++)
        for (int lane = 0; lane < LANES; lane++) sink = chains[chain][lane];
    (void)sink;
    printf("%f\n", 2e-9 * ROUNDS * CHAINS * LANES * CLOCKS_PER_SEC / (clock() - start));
}
