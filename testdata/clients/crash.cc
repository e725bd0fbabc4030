// Leaks memory inside an inlined function, and with an argument crashes inside another.
#include <cstdlib>

namespace shop {

void *volatile last_receipt;

struct cart {
    volatile int *total;
    [[gnu::always_inline]] void store(int value) { *total = value; } // stores
};

[[gnu::always_inline]] inline void leak()
{
    last_receipt = malloc(1000); // allocates
}

[[gnu::noinline]] void work(int *total, int value)
{
    leak();                   // calls leak
    cart{total}.store(value); // calls store
    last_receipt = nullptr;
}

} // namespace shop

int main(int argc, char **)
{
    int total;
    shop::work(argc > 1 ? nullptr : &total, argc); // calls work
    return 0;
}
