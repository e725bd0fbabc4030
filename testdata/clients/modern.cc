// Names that only recent demanglers know.
template <class T>
concept Narrow = sizeof(T) < 8;

template <Narrow T> static T increment(T value) { return value + 1; }
template <auto Limit> static int clamp_to(int value) { return value < Limit ? value : Limit; }
template <class T> struct Box { T item; };

namespace {
struct Meter {
    int reading;
    int read(this const Meter &meter, Box<Box<int>> offset) { return meter.reading + offset.item.item; }
};
}

int unbox(Box<Box<int>> box) { return box.item.item; }
int main(int argc, char **) { return increment(argc) + clamp_to<9>(argc) + Meter{argc}.read({}); }
