// Usage: go run where.go BINARY ADDRESS
//
// Writes BINARY.symdex, and prints the frames at a hexadecimal address.
package main

// #cgo pkg-config: symdex-convert
// #include <stdlib.h>
// #include <symdex_convert.h>
import "C"

import (
	"errors"
	"fmt"
	"log"
	"os"
	"strconv"
	"strings"
	"unsafe"
)

func convertFile(inputPath, outputPath string) error {
	input, output := C.CString(inputPath), C.CString(outputPath)
	defer C.free(unsafe.Pointer(input))
	defer C.free(unsafe.Pointer(output))
	options := C.symdex_convert_options{size: C.sizeof_symdex_convert_options, max_memory: 256 << 20}
	var cause C.symdex_error
	if C.symdex_convert_file(input, output, &options, &cause) != C.SYMDEX_OK {
		return errors.New(C.GoString(&cause.message[0]))
	}
	return nil
}

// The frames' strings are valid until index is closed.
func lookupFrames(index *C.symdex, address uint64) ([]C.symdex_frame, error) {
	for depth := C.size_t(8); ; {
		frames := make([]C.symdex_frame, depth)
		status := C.symdex_lookup(index, C.uint64_t(address), 0, &frames[0], depth, &depth)
		if status != C.SYMDEX_OK {
			return nil, errors.New(C.GoString(C.symdex_status_text(status)))
		}
		if int(depth) <= len(frames) {
			return frames[:depth], nil
		}
	}
}

func printFrames(indexPath string, address uint64) error {
	path := C.CString(indexPath)
	defer C.free(unsafe.Pointer(path))
	var index *C.symdex
	var cause C.symdex_error
	if C.symdex_open(path, nil, &cause, &index) != C.SYMDEX_OK {
		return errors.New(C.GoString(&cause.message[0]))
	}
	defer C.symdex_close(index)
	frames, err := lookupFrames(index, address)
	for _, frame := range frames {
		fmt.Printf("%s at %s:%d\n", C.GoString(frame.name), C.GoString(frame.file), frame.line)
	}
	return err
}

func main() {
	log.SetFlags(0)
	if len(os.Args) != 3 {
		log.Fatal("usage: where BINARY ADDRESS")
	}
	indexPath := os.Args[1] + ".symdex"
	address, err := strconv.ParseUint(strings.TrimPrefix(os.Args[2], "0x"), 16, 64)
	if err == nil {
		err = convertFile(os.Args[1], indexPath)
	}
	if err == nil {
		err = printFrames(indexPath, address)
	}
	if err != nil {
		log.Fatal(err)
	}
}
