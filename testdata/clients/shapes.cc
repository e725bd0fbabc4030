// Inline chains, overloads, aliases, variables, discriminators and a merged call with line 0.
extern "C" {
void accept(void), reject(void), report(int size);
}

int table[10] = {1};
static volatile int counter;

namespace shapes {

__attribute__((always_inline)) inline int leaf(int x)
{
	return counter += x * 3; // leaf's body, after a tab
}

__attribute__((always_inline)) inline int middle(int x)
{
    return leaf(x) + 1; // calls leaf
}

__attribute__((noinline)) int work(int count)
{
    int sum = 0;
    for (int i = 0; i < count; i++) sum += middle(table[i]); // calls middle
    return sum;
}

__attribute__((noinline)) int work(int left, int right)
{
    return left * right + counter;
}

} // namespace shapes

__attribute__((noinline)) static int hidden(int x)
{
    return counter = x + counter;
}

extern "C" __attribute__((noinline)) int check(int size)
{
    if (size < 0) {
        reject();
        report(size);
    } else {
        accept();
        report(size);
    }
    return hidden(size);
}

extern "C" int add(int left, int right)
{
    return left + right;
}

extern "C" int plus(int, int) __attribute__((alias("add")));
