/* Loads the library that its argument names, and crashes in native.c's method. */
public class Crash {
    static native void crash(long address);

    public static void main(String[] arguments) {
        System.load(arguments[0]);
        crash(0);
    }
}
