#include "stack.hh"

namespace {
volatile int depth;
struct Guard {
  Guard() { depth = depth + 1; }
  ~Guard() { depth = depth - 1; }
};
}

long store::drain(Source &source, int count) {
  Guard guard;
  Stack<long, 4> stack;
  while (count--)
    stack.push(source.next());
  long sum = 0;
  stack.each([&](long item) { sum += item * item; });
  return sum;
}
