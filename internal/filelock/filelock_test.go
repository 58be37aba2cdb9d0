package filelock_test

import (
	"path/filepath"
	"testing"

	"github.com/prompttune/prompttune/internal/filelock"
)

func TestASecondUnlockLeavesTheNextHolderAlone(t *testing.T) {
	path := filepath.Join(t.TempDir(), "run.lock")
	first, err := filelock.Lock(path)
	if err != nil || first() != nil || filelock.Held(path) {
		t.Fatalf("the lock was not freed: %v", err)
	}
	second, err := filelock.Lock(path)
	if err != nil {
		t.Fatal(err)
	}
	if _ = first(); !filelock.Held(path) {
		t.Error("the second holder lost its lock")
	}
	if err := second(); err != nil {
		t.Error(err)
	}
}
