// Functions with inlined copies, overloads, template instances, clones and aliases.
#include <cstdlib>

static volatile int state;

namespace geometry
{
struct Square {
    __attribute__((always_inline)) int get_area() const
    {
        return side * state; // multiplies
    }
    int side;
};

__attribute__((noinline)) int scale(int value)
{
    return value * state;
}
__attribute__((noinline)) long scale(long value, const char *)
{
    return value + state;
}

template <typename T> __attribute__((noinline)) T negate(T value)
{
    return state - value;
}
} // namespace geometry

// Inlined, and also kept out of line.
__attribute__((always_inline, used)) static inline int add_state(int value)
{
    return value + state;
}

__attribute__((noinline)) int validate(int value)
{
    if (value == 12345) {
        state = 3;
        std::abort(); // aborts
    }

    // no code here
    return add_state(value); // calls add_state
}

extern "C" __attribute__((noinline)) int get_first(int side)
{
    return geometry::Square{side}.get_area(); // first call
}

extern "C" int get_first_alias(int) __attribute__((alias("get_first")));

int main(int count, char **)
{
    state = geometry::Square{count}.get_area(); // second call
    state = geometry::scale(count) + static_cast<int>(geometry::scale(count, ""));
    state = geometry::negate(count) + static_cast<int>(geometry::negate<long>(count));
    return validate(count) + get_first(count);
}
