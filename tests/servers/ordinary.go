// What every runtime must manage in the jail: a thread, a child, a file and, given a URL, TLS.
package main

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"runtime"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func main() {
	word := make(chan string)
	go func() {
		runtime.LockOSThread()
		word <- "thread"
	}()
	fmt.Println(<-word)
	fmt.Print(string(must(exec.Command("echo", "child").Output())))
	file := must(os.CreateTemp("", "ordinary"))
	must(file.WriteString("file"))
	// To another file system, where a runtime falls back on sendfile.
	copied := must(os.CreateTemp("/dev/shm", "ordinary"))
	must(io.Copy(copied, must(os.Open(file.Name()))))
	fmt.Println(string(must(os.ReadFile(copied.Name()))))
	if len(os.Args) > 1 {
		fmt.Println(must(http.Get(os.Args[1])).StatusCode)
	}
}
