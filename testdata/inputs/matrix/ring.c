#include "ring.h"

void abort(void);

int ring_sum(const struct ring *ring) {
  int sum = 0;
  for (unsigned i = ring->tail; i != ring->head; i++)
    sum += ring->slots[ring_wrap(i)];
  return sum;
}

static int collatz(int n) { return n <= 1 ? 0 : 1 + collatz(n % 2 ? 3 * n + 1 : n / 2); }

int ring_fill(struct ring *ring, int count) {
  if (count < 0)
    abort();
  while (count--) {
    switch (count % 5) {
    case 0: ring_push(ring, collatz(count)); break;
    case 1: ring_push(ring, -count); break;
    case 3: ring->tail++; break;
    default: ring->dropped += 2;
    }
  }
  return ring_full(ring);
}
