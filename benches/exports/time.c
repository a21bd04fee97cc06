/* Times one row at a time through each contestant, in turns, and prints the median of the turns.
 * nn's exports also scale the inputs and the outputs; the peers run the bare network. */
#include <floatfann.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "model.h"
#include "peer.h"

enum { ROWS = 256, CALLS = 20000, TURNS = 15, CONTESTANTS = 4 };

static struct fann *network;

void in_rust(float *x, float *y);

static void in_c(float *x, float *y) {
    model_input input;
    memcpy(&input, x, sizeof input);
    const model_output output = model_predict(&input);
    memcpy(y, &output, sizeof output);
}

static void in_fann(float *x, float *y) { memcpy(y, fann_run(network, x), 4 * sizeof *y); }

static void in_emlearn(float *x, float *y) {
    if (eml_net_regress(&peer, x, 16, y, 4) != EmlOk) abort();
}

static double seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec + now.tv_nsec * 1e-9;
}

static int by_value(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

int main(void) {
    const char *names[] = {"nn, C", "nn, Rust", "FANN", "emlearn"};
    void (*volatile contestants[])(float *, float *) = {in_c, in_rust, in_fann, in_emlearn};
    static float rows[ROWS][16];
    float y[4], other[4];
    double times[CONTESTANTS][TURNS];

    network = fann_create_standard(4, 16, 64, 64, 4);
    fann_set_activation_function_hidden(network, FANN_SIGMOID_SYMMETRIC); /* tanh */
    fann_set_activation_function_output(network, FANN_LINEAR);
    for (int row = 0; row < ROWS; row++) {
        for (int i = 0; i < 16; i++) rows[row][i] = 2 * drand48() - 1;
        in_c(rows[row], y);
        in_rust(rows[row], other);
        if (!(fabsf(y[0] - other[0]) < 1e-4f)) abort();
    }
    for (int turn = 0; turn < TURNS; turn++) {
        for (int who = 0; who < CONTESTANTS; who++) {
            const double start = seconds();
            for (int call = 0; call < CALLS; call++) contestants[who](rows[call % ROWS], y);
            times[who][turn] = (seconds() - start) / CALLS * 1e9;
        }
    }
    for (int who = 0; who < CONTESTANTS; who++) {
        double *own = times[who];
        qsort(own, TURNS, sizeof *own, by_value);
        printf("%-9s %6.0f ns a row (%.0f to %.0f), %.2f times the C\n", names[who], own[TURNS / 2],
               own[0], own[TURNS - 1], own[TURNS / 2] / times[0][TURNS / 2]);
    }
}
