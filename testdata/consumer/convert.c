/* convert BINARY INDEX ADDRESS: converts, then prints the innermost function. It is both C and C++. */
#include <stdio.h>
#include <stdlib.h>
#include <symdex_convert.h>

/* The library has a function of this name too, which must not clash with a program's. */
#ifdef __cplusplus
extern "C"
#endif
int object_file_open(void) { return 0; }

int main(int argc, char **argv) {
  symdex *index;
  symdex_frame frame;
  size_t depth;
  if (argc != 4 || symdex_convert_file(NULL, argv[2], NULL, NULL) != SYMDEX_BAD_ARGUMENT ||
      symdex_convert_file(argv[1], NULL, NULL, NULL) != SYMDEX_BAD_ARGUMENT ||
      symdex_convert_file(argv[1], argv[2], NULL, NULL) != SYMDEX_OK ||
      symdex_open(argv[2], NULL, NULL, &index) != SYMDEX_OK ||
      symdex_lookup(index, strtoull(argv[3], NULL, 16), 0, &frame, 1, &depth) != SYMDEX_OK || depth == 0)
    return 1;
  puts(frame.name);
  symdex_close(index);
  return object_file_open();
}
