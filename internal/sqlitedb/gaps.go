package sqlitedb

import (
	"sync"
	"time"
)

// readGaps leaves gaps between reads for other processes to write in. SQLite's
// connections in one process share one read lock, and join it without yielding
// to a waiting writer: reads that always overlap would never free it.
type readGaps struct {
	reading sync.RWMutex
	mu      sync.Mutex
	last    time.Time // guarded by mu
}

const betweenGaps = 100 * time.Millisecond

// BeginRead comes before a query that is not made through [DB.Read] or [DB.Write],
// and [DB.EndRead] after it. Now and then it waits for all other reads to end, so
// reads must not nest.
func (db *DB) BeginRead() {
	if db.schema.WAL { // its readers hold up no writer
		return
	}
	g := &db.gaps
	g.mu.Lock()
	defer g.mu.Unlock()
	if time.Since(g.last) > betweenGaps {
		g.reading.Lock()
		g.last = time.Now()
		g.reading.Unlock()
	}
	g.reading.RLock()
}

// EndRead ends what [DB.BeginRead] began.
func (db *DB) EndRead() {
	if !db.schema.WAL {
		db.gaps.reading.RUnlock()
	}
}
