volatile int total;

static inline __attribute__((always_inline)) void add(int amount) {
  total += amount * 0x1234;
}

__attribute__((noinline)) void work(int amount) {
  add(amount);
}

int main(int argc, char **argv) {
  (void)argv;
  work(argc);
  return 0;
}
