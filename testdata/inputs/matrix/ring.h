/* Inlined into both C units. The type gives dwz something to share. */
struct ring {
  unsigned head, tail, dropped;
  int slots[8];
};

static inline __attribute__((always_inline)) unsigned ring_wrap(unsigned n) { return n % 8; }

static inline int ring_full(const struct ring *ring) { return ring->head - ring->tail == 8; }

static inline __attribute__((always_inline)) void ring_push(struct ring *ring, int value) {
  if (ring_full(ring))
    ring->dropped++;
  else
    ring->slots[ring_wrap(ring->head++)] = value;
}

int ring_sum(const struct ring *ring);
int ring_fill(struct ring *ring, int count);
