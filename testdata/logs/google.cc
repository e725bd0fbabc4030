// Crashes in library.c under the signal handler of glog or, with -DABSEIL, of Abseil.
#ifdef ABSEIL
#include <absl/debugging/failure_signal_handler.h>
#else
#include <glog/logging.h>
#endif

#include <fstream>

extern "C" void enter(int *place);

static int *volatile nowhere;
static volatile int turns;

int main(int, char **argv)
{
#ifdef ABSEIL
    absl::InstallFailureSignalHandler({});
#else
    google::InitGoogleLogging(argv[0]);
    google::InstallFailureSignalHandler();
#endif
    std::ofstream("maps") << std::ifstream("/proc/self/maps").rdbuf();
    enter(nowhere); // call of enter
    return turns;
}
