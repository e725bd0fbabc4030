/* Like a kernel module: code in three sections, each of which starts at 0. */
int mod_state = 1;
static volatile int mod_count;
static inline __attribute__((always_inline)) void mod_set(int n) {
  mod_count = n;
}
__attribute__((section(".init.text"))) void mod_init(void) { mod_set(1); }
void mod_first(void) { mod_set(2); }
void mod_second(void) { mod_set(3); }
__attribute__((section(".exit.text"))) void mod_exit(void) { mod_set(4); }
__thread int mod_per_thread;
