package process

import (
	"bytes"
	"os"
	"strconv"
)

// EndMarked ends every process that was started with an entry, NAME=VALUE, in its environment. So it finds those that have left their group.
func EndMarked(entry string) {
	ended := map[int]bool{}
	for again, rounds := true, 0; again && rounds < 100; rounds++ { // one may start another meanwhile
		again = false
		listed, _ := os.ReadDir("/proc") // without it there is none to be found
		for _, dir := range listed {
			if pid, err := strconv.Atoi(dir.Name()); err == nil && !ended[pid] && endIfMarked(pid, entry) {
				ended[pid], again = true, true
			}
		}
	}
}

func endIfMarked(pid int, entry string) bool {
	p, err := os.FindProcess(pid) // first, so that the number cannot pass to another process after the look
	if err != nil {
		return false
	}
	defer p.Release() //nolint:errcheck // it only closes a handle
	env, err := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/environ")
	return err == nil && bytes.Contains(append([]byte{0}, env...), []byte("\x00"+entry+"\x00")) && p.Kill() == nil
}
