// Reads past a block, inside an inlined function.
namespace bug {

__attribute__((always_inline)) inline int peek(const int *values, int at)
{
    return values[at]; // reads
}

__attribute__((noinline)) int last(const int *values, int count)
{
    return peek(values, count) + 1; // calls peek
}

} // namespace bug

int main(int argc, char **)
{
    int *values = new int[argc]();
    return bug::last(values, argc) + 1; // calls last
}
