// The Cholesky factors of matrices of at most SIZE rows, by work-items that take RUN each.

#include "linalg/number.h"

typedef struct {
  Place source, target;
  long n, count, stamp;
} Job;

KERNEL run(global const Number *source, global Number *target, global long *alarm,
           const Job job) {
  Number lower[SIZE][SIZE + 1];
  long first = get_global_id(0) * RUN;
  int n = job.n;
  for (long entry = first; entry < min(first + RUN, job.count); entry++)
    for (int j = 0; j < n; j++) {
      REAL root = 1;
      for (int i = 0; i < j; i++) target[AT(job.target, entry, i, j)] = ZERO;
      for (int i = j; i < n; i++) {
        Number sum = source[AT(job.source, entry, i, j)];
        for (int k = 0; k < j; k++) sum = minus_product(sum, lower[i][k], conjugate(lower[j][k]));
        if (i == j && real(sum) <= 0) *alarm = job.stamp;
        if (i == j) root = sqrt(real(sum));
        target[AT(job.target, entry, i, j)] = lower[i][j] = i == j ? number(root) : sum / root;
      }
    }
}
