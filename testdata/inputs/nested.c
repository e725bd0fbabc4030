/* GNU C: the entry of `inner` is a child of the entry of `host`. */
volatile int tally;
int host(int n) {
  __attribute__((noinline)) void inner(void) { tally = n + 0x1234; }
  inner();
  return tally;
}
int main(int argc, char **argv) { return host(argc); }
