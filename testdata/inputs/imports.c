/* Calls into another library. */
int puts(const char *), putchar(int), atoi(const char *);
int main(int argc, char **argv) {
  return puts(argv[0]) + putchar(argc) + atoi(argv[0]);
}
