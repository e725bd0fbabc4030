/* where FILE ADDRESS: prints the frames on one line. It is both C and C++. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <symdex.h>

/* The library has a function of this name too, which must not clash with a program's. */
#ifdef __cplusplus
extern "C"
#endif
int binary_open(void) { return 0; }

int main(int argc, char **argv) {
  symdex *index;
  symdex_frame frames[8];
  size_t depth;
  if (argc != 3 || symdex_open(argv[1], NULL, NULL, &index) != SYMDEX_OK ||
      symdex_lookup(index, strtoull(argv[2], NULL, 16), 0, frames, 8, &depth) != SYMDEX_OK)
    return 1;
  for (size_t i = 0; i < depth; i++)
    printf("%s%s %s:%u", i ? " < " : "", frames[i].name, strrchr(frames[i].file, '/') + 1, frames[i].line);
  putchar('\n');
  symdex_close(index);
  return binary_open();
}
