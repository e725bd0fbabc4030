#include "stack.hh"

struct Counter : store::Source {
  explicit Counter(long start);
  long next() override { return value++; }
  long value;
};

Counter::Counter(long start) : value(start) {}

static Counter counter(3);

int main(int argc, char **) {
  store::Stack<long, 4> results;
  try {
    results.push(store::drain(counter, argc));
  } catch (const store::Overflow &overflow) {
    return overflow.size;
  }
  int odd = 0;
  results.each([&odd](auto item) { odd += item & 1; });
  return odd;
}
