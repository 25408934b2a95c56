// Random integers. clarray/_engine/random_ops.py computes the same on the host.

#include "math/philox.h"

INLINE T F(random_bits)(i64 at, T start, T key) { return F(random_words)(at, start, key, 0); }

// From 0 to `top`, by Lemire's method: the upper half of a word times the count. The few words that
// would favour some results are replaced by the same element of the next attempt.
INLINE T F(random_up_to)(i64 at, T start, T key, T top) {
  T count = top + 1, result = (T)0;
  i64 pending = (i64)-1;
  PLAIN_LOOP for (uint attempt = 0; ANY(pending); attempt++) {
    T word = F(random_words)(at, start, key, attempt), low = word * count;
    result = pending ? (count == 0 ? word : mul_hi(word, count)) : result;
    pending &= low < count;
    if (ANY(pending)) pending &= low < ~top % (count == 0 ? (T)1 : count);
  }
  return result;
}
