//go:build !linux

package process

// EndMarked does nothing here. On Windows no process leaves its job, and other systems have no /proc to find one in.
func EndMarked(string) {}
