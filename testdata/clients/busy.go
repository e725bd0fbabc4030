// Writes a CPU profile of Go code and C code to standard output. Go symbolizes only its own frames.
package main

/*
#cgo CFLAGS: -g -O1
#include <stdint.h>
#include <time.h>

static volatile unsigned long state;

__attribute__((noinline)) static void spin_in_c(void)
{
	for (int i = 0; i < 5000000; i++) state = state * 31 + 7; // spins in C
}

// The argument of runtime.SetCgoTraceback's function.
struct traceback_argument {
	uintptr_t context, signal_context, *buffer, capacity;
};

void write_traceback(struct traceback_argument *argument)
{
	argument->buffer[0] = (uintptr_t)spin_in_c + 16;
	argument->buffer[1] = 0;
}

void work_in_c(void)
{
	for (clock_t start = clock(); clock() - start < CLOCKS_PER_SEC / 8;)
		spin_in_c();
}
*/
import "C"

import (
	"os"
	"runtime"
	"runtime/pprof"
	"unsafe"
)

var state uint64

func mix() {
	state = state*31 + 7 // mixes
}

//go:noinline
func workInGo() {
	for start := C.clock(); C.clock()-start < 125000; {
		for i := 0; i < 5000000; i++ {
			mix() // calls mix
		}
	}
}

func main() {
	runtime.SetCgoTraceback(0, unsafe.Pointer(C.write_traceback), nil, nil)
	if err := pprof.StartCPUProfile(os.Stdout); err != nil {
		panic(err)
	}
	workInGo()
	C.work_in_c()
	pprof.StopCPUProfile()
}
