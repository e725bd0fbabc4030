#include "ring.h"

static struct ring ring;

__attribute__((constructor)) static void prime(void) { ring_push(&ring, 1); }

int main(int argc, char **argv) {
  for (const char *at = argv[0]; *at; at++)
    ring_push(&ring, *at);
  return ring_fill(&ring, argc) ? ring_sum(&ring) : 0;
}
