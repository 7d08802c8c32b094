// faults recover|panic|terminate recovers from faults on many threads, and ends in the given way.
package main

// #include <stdlib.h>
// static void allocate(void) { void* volatile block = malloc(40 << 20); free(block); }
import "C"

import (
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"time"
)

var nowhere *int

func fault() (problem interface{}) {
	defer func() { problem = recover() }()
	C.allocate()
	return *nowhere
}

func main() {
	problems := make(chan interface{})
	for i := 0; i < 200; i++ {
		go func() { problems <- fault() }()
	}
	counts := map[string]int{}
	for i := 0; i < 200; i++ {
		counts[fmt.Sprint(<-problems)]++
	}
	fmt.Println(counts, exec.Command("sh", "-c", "exit 3").Run())
	switch os.Args[1] {
	case "panic":
		*nowhere = 1
	case "terminate":
		syscall.Kill(os.Getpid(), syscall.SIGTERM)
		time.Sleep(time.Hour)
	}
}
