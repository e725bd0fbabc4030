// Both C++ units instantiate this, so the linker has COMDAT copies to choose from.
namespace store {

struct Overflow {
  int size;
};

template <typename T, int N> class Stack {
public:
  __attribute__((noinline)) void push(T value) {
    if (full())
      throw Overflow{size_};
    items_[size_++] = value;
  }
  template <typename F> __attribute__((always_inline)) void each(F visit) const {
    for (int i = 0; i < size_; i++)
      visit(items_[i]);
  }
  bool full() const { return size_ == N; }

private:
  T items_[N];
  int size_ = 0;
};

struct Source {
  virtual ~Source() {}
  virtual long next() = 0;
};

long drain(Source &source, int count);

}
