void accept(void), reject(void), report(int size);

int check(int size)
{
    if (size < 0) {
        reject();
        report(size);
    } else {
        accept();
        report(size);
    }
    return 0;
}
