// clang spells each template argument here with this file's path.
template <class T> __attribute__((always_inline)) inline int measure(T value)
{
    asm volatile("nop");
    return sizeof value;
}

struct {
    int member;
} unnamed_struct;
union {
    int member;
} unnamed_union;
enum { FIRST } unnamed_enum;

__attribute__((section(".state." __FILE__), used)) int placed = 1;

int main(int argc, char **)
{
    auto nested = [](auto inner) { return measure(inner); };
    for (int i = 0; i < argc; i++)
        placed += nested([] {}) + measure(nested);
    return measure(unnamed_struct) + measure(unnamed_union) + measure(unnamed_enum);
}
