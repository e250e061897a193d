/* A blocked Cholesky factorisation with OpenMP tasks, whose depend clauses make the graph.
 *
 *   cc -O2 -g -fopenmp cholesky.c -o cholesky -lm
 *   ranktrace record --libomp -- ./cholesky [BLOCKS [BLOCK_SIZE]]
 *
 * With Clang, --libomp is not needed. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static size_t blocks = 8; /* along each side */
static size_t size = 96;  /* of a block's side */
static double *matrix;

static double *block(size_t row, size_t column)
{
    return matrix + (row * blocks + column) * size * size;
}

static double dot(const double *a, const double *b, size_t length)
{
    double sum = 0;
    for (size_t i = 0; i < length; i++)
        sum += a[i] * b[i];
    return sum;
}

/* Factorises a diagonal block, of which only the lower half counts. */
static void potrf(double *a)
{
    for (size_t i = 0; i < size; i++)
        for (size_t j = 0; j <= i; j++) {
            double rest = a[i * size + j] - dot(a + i * size, a + j * size, j);
            a[i * size + j] = i == j ? sqrt(rest) : rest / a[j * size + j];
        }
}

/* b = b / transpose(l) */
static void trsm(const double *l, double *b)
{
    for (size_t i = 0; i < size; i++)
        for (size_t j = 0; j < size; j++)
            b[i * size + j] =
                (b[i * size + j] - dot(b + i * size, l + j * size, j)) / l[j * size + j];
}

/* c = c - a * transpose(b); for syrk, only the lower half. */
static void gemm(const double *a, const double *b, double *c)
{
    for (size_t i = 0; i < size; i++)
        for (size_t j = 0; j < (a == b ? i + 1 : size); j++)
            c[i * size + j] -= dot(a + i * size, b + j * size, size);
}

static void factorise(void)
{
#pragma omp parallel
#pragma omp single
    for (size_t k = 0; k < blocks; k++) {
        double *pivot = block(k, k);
#pragma omp task depend(inout : pivot[0])
        potrf(pivot);
        for (size_t i = k + 1; i < blocks; i++) {
            double *below = block(i, k);
#pragma omp task depend(in : pivot[0]) depend(inout : below[0])
            trsm(pivot, below);
        }
        for (size_t i = k + 1; i < blocks; i++) {
            double *left = block(i, k);
            double *diagonal = block(i, i);
#pragma omp task depend(in : left[0]) depend(inout : diagonal[0])
            gemm(left, left, diagonal);
            for (size_t j = k + 1; j < i; j++) {
                double *above = block(j, k);
                double *target = block(i, j);
#pragma omp task depend(in : left[0], above[0]) depend(inout : target[0])
                gemm(left, above, target);
            }
        }
    }
}

static double *element(size_t i, size_t j)
{
    return block(i / size, j / size) + i % size * size + j % size;
}

int main(int argc, char **argv)
{
    blocks = argc > 1 ? strtoul(argv[1], NULL, 10) : blocks;
    size = argc > 2 ? strtoul(argv[2], NULL, 10) : size;
    size_t order = blocks * size;
    matrix = blocks && size ? calloc(order * order, sizeof *matrix) : NULL;
    if (!matrix) {
        fprintf(stderr, "usage: cholesky [BLOCKS [BLOCK_SIZE]]\n");
        return 2;
    }
    /* The factor of the matrix min(i, j) + 1 is all ones. */
    for (size_t i = 0; i < order; i++)
        for (size_t j = 0; j <= i; j++)
            *element(i, j) = (double)j + 1;
    factorise();
    double error = 0;
    for (size_t i = 0; i < order; i++)
        for (size_t j = 0; j <= i; j++)
            error += fabs(*element(i, j) - 1);
    printf("order %zu, error %g\n", order, error);
    free(matrix);
    return !(error < 1e-6);
}
