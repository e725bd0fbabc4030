volatile int tally;
__attribute__((cold, noinline)) void complain(int n) { tally = n; }
static inline __attribute__((always_inline)) void check(int n) {
  if (n == 0x1234) {
    complain(0x4321);
    complain(n);
  }
}
__attribute__((noinline)) int work(int n) {
  check(n);
  return tally + n;
}
int main(int argc, char **argv) { return work(argc); }
