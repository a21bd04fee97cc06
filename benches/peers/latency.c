/* Prints the nanoseconds that a write takes to reach another core: about 20 to 60 where the two
 * share a cache, and several times that where they do not. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <time.h>

#define PASSES 200000

static atomic_long ball;

static void *play(void *first) {
    for (long pass = (long)first; pass < PASSES; pass += 2) {
        while (ball != pass) {}
        ball = pass + 1;
    }
    return NULL;
}

int main(void) {
    pthread_t other;
    struct timespec start, end;
    pthread_create(&other, NULL, play, (void *)1);
    clock_gettime(CLOCK_MONOTONIC, &start);
    play((void *)0);
    clock_gettime(CLOCK_MONOTONIC, &end);
    pthread_join(other, NULL);
    printf("%f\n", ((end.tv_sec - start.tv_sec) * 1e9 + end.tv_nsec - start.tv_nsec) / PASSES);
}
