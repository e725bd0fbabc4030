int initialised = 7;
char zeroed[100];
static volatile long file_local = 3;
extern const short constants[4];
const short constants[4] = {1, 2, 3, 4};
namespace space {
struct Holder {
  static int member;
};
int Holder::member = 5;
}
thread_local int per_thread = 1;
extern int second_name __attribute__((alias("initialised")));
int main(int argc, char **) {
  static volatile int in_function = 9;
  return in_function + file_local + zeroed[argc] + constants[argc] + per_thread;
}
