package bulk

import (
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/prompttune/prompttune/prompt"
)

func TestAJournalHasOneWriterAtATime(t *testing.T) {
	out := filepath.Join(t.TempDir(), "out.csv")
	var writers, turns, overlaps atomic.Int32
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			for tries := 0; turns.Load() < 300 && tries < 20_000; tries++ {
				j, err := openJournal(out, prompt.Prompt{}, "")
				if err != nil {
					continue
				}
				if turns.Add(1); writers.Add(1) > 1 {
					overlaps.Add(1)
				}
				time.Sleep(50 * time.Microsecond)
				writers.Add(-1)
				j.close()
			}
		})
	}
	if group.Wait(); overlaps.Load() > 0 || turns.Load() == 0 {
		t.Errorf("%d of %d turns had a second writer", overlaps.Load(), turns.Load())
	}
}
