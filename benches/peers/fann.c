/* Times FANN on one network. Prints training rows a second, then nanoseconds to predict a row.
 * Usage: fann ROWS EPOCHS WIDTH...
 * FANN has neither Adam nor mini-batches, so it runs full-batch descent, which is less work. */
#include <floatfann.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static double seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec + now.tv_nsec * 1e-9;
}

static void make_row(unsigned row, unsigned inputs, unsigned outputs, fann_type *x, fann_type *y) {
    (void)row;
    for (unsigned i = 0; i < inputs; i++) x[i] = 2 * drand48() - 1;
    for (unsigned i = 0; i < outputs; i++) y[i] = x[0] * x[i % inputs];
}

int main(int argc, char **argv) {
    if (argc < 5) {
        fputs("usage: fann ROWS EPOCHS WIDTH...\n", stderr);
        return 2;
    }
    unsigned rows = atoi(argv[1]), epochs = atoi(argv[2]), depth = argc - 3, widths[depth];
    for (unsigned i = 0; i < depth; i++) widths[i] = atoi(argv[3 + i]);

    struct fann *network = fann_create_standard_array(depth, widths);
    fann_set_activation_function_hidden(network, FANN_SIGMOID_SYMMETRIC); /* tanh */
    fann_set_activation_function_output(network, FANN_LINEAR);
    fann_set_training_algorithm(network, FANN_TRAIN_BATCH);
    fann_set_learning_rate(network, 0.01f);
    struct fann_train_data *data =
        fann_create_train_from_callback(rows, widths[0], widths[depth - 1], make_row);

    double start = seconds();
    for (unsigned epoch = 0; epoch < epochs; epoch++) fann_train_epoch(network, data);
    double trained = seconds();
    for (unsigned row = 0; row < rows; row++) fann_run(network, data->input[row]);
    printf("%f %f\n", (double)rows * epochs / (trained - start), (seconds() - trained) / rows * 1e9);
}
