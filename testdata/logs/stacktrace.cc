/* Prints its stack with Boost.Stacktrace, or else std::stacktrace, and then its memory map. */
#include <fstream>
#include <iostream>
#ifdef BOOST
#include <boost/stacktrace.hpp>
#define CURRENT_STACK boost::stacktrace::stacktrace()
#else
#include <stacktrace>
#define CURRENT_STACK std::stacktrace::current()
#endif

static volatile int call_count;

extern "C" [[gnu::noinline]] void print_stack()
{
    std::cout << CURRENT_STACK; /* capture of the stack */
}

int main()
{
    print_stack(); /* call of print_stack */
    call_count = 1;
    std::cout << '\n' << std::ifstream("/proc/self/maps").rdbuf();
}
