// Package bench has what the Go workers of scripts/bench share. tests/bench/contenders.py describes
// a worker.
package bench

import (
	"encoding/binary"
	"fmt"
	"log"
	"os"
)

// A Job does the work once. What it returns, which is not timed, gives the answer.
type Job func() func() []int32

// Serve does the job as often as it is told to.
func Serve(job Job) {
	var answer func() []int32
	for calls := 0; ; fmt.Println() {
		if _, err := fmt.Scan(&calls); err != nil {
			break
		}
		for range calls {
			answer = job()
		}
	}
	Must(os.Stdout.Write(Must(binary.Append(nil, binary.LittleEndian, answer()))))
}

// AppendRows adds a group's size and rows to an answer.
func AppendRows(answer []int32, rows []int64) []int32 {
	answer = append(answer, int32(len(rows)))
	for _, row := range rows {
		answer = append(answer, int32(row))
	}
	return answer
}

// Must ends the program on an error.
func Must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
