package runlog

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/internal/evidence/features"
	"github.com/prompttune/prompttune/llm"
)

// DefaultCacheLimit is the most bytes that the cache holds, unless [Log.CacheLimit] is changed.
const DefaultCacheLimit = 256 << 20

// entryOverhead is about what an entry takes beside its reply: its key, twice, and its position.
const entryOverhead = 96

// These run for every reply, so they are prepared once.
const (
	selectCached  = `SELECT reply FROM cache WHERE key = ?`
	insertCached  = `INSERT OR REPLACE INTO cache (position, key, reply) VALUES (coalesce((SELECT max(position) FROM cache), 0) + ?, ?, ?)`
	evictCached   = `DELETE FROM cache WHERE position <= (SELECT max(position) FROM cache) - ?`
	insertJournal = `INSERT INTO journal (run, key, value) VALUES (?, ?, ?)`
)

// A key stands for a request to some source of answers.
type key [sha256.Size]byte

func keyOf(source string, request any) (key, error) {
	data, err := json.Marshal([]any{source, request})
	return sha256.Sum256(data), err
}

// Cached returns a model that answers from the cache where it can, and stores each new reply before it
// returns it. Faults are never cached, nor is a reply that is [llm.Failed] or may be another model's.
// The key is [llm.Info.CacheKey].
func (l *Log) Cached(model llm.Model, cacheKey string) llm.Model {
	return cachedModel{log: l, model: model, cacheKey: cacheKey}
}

// Cached is as [Log.Cached], and also keeps each reply in the run's journal, where neither the
// cache's limit, nor [Log.ClearCache], nor a new address of the server takes it from a resume.
func (s *Session) Cached(model llm.Model, cacheKey string) llm.Model {
	return cachedModel{log: s.log, session: s, model: model, cacheKey: cacheKey}
}

type cachedModel struct {
	log      *Log
	session  *Session // nil outside a run
	model    llm.Model
	cacheKey string
}

func (c cachedModel) Generate(ctx context.Context, req llm.Request) (llm.Reply, error) {
	inCache, err := keyOf(c.cacheKey, req)
	inRun := inCache
	if model, _, located := strings.Cut(c.cacheKey, " at "); err == nil && located && c.session != nil {
		inRun, err = keyOf(model, req)
	}
	if err != nil {
		return llm.Reply{}, err
	}
	// The journal names each key of the cache that the run uses, so that Delete finds them.
	var used []entry
	if inRun != inCache {
		used = []entry{{key: inCache, session: c.session}}
	}
	stored, recalled := c.session.recall(inRun)
	found := recalled
	if !recalled {
		if stored, found, err = c.log.lookUp(inCache); err != nil {
			return llm.Reply{}, err
		}
	}
	// A reply without its log probabilities is a fault, though an earlier release may have stored it.
	if reply, err := cachedReply(stored); found && (err != nil || !features.Missing(req, reply)) {
		if err == nil && !recalled {
			err = c.log.store(ctx, append(used, entry{key: inRun, value: stored, session: c.session})...)
		}
		return reply, err
	}
	reply, err := c.model.Generate(ctx, req)
	if err != nil || features.Missing(req, reply) {
		return reply, err
	}
	data, err := json.Marshal(reply)
	if err != nil {
		return reply, err
	}
	return reply, c.log.store(ctx, append(used,
		entry{key: inRun, value: string(data), session: c.session},
		entry{key: inCache, value: string(data), cache: reply.Finish != llm.Failed && reply.AnsweredBy == ""})...)
}

func (l *Log) lookUp(k key) (stored string, found bool, err error) {
	if err = l.prepared[selectCached].QueryRow(k[:]).Scan(&stored); errors.Is(err, sql.ErrNoRows) {
		return "", false, nil
	}
	return stored, err == nil, l.db.Explain(err)
}

func cachedReply(stored string) (llm.Reply, error) {
	reply := llm.Reply{Cached: true}
	err := json.Unmarshal([]byte(stored), &reply)
	return reply, err
}

// An entry is a value on its way to the cache, a run's journal, or both.
type entry struct {
	key     key
	value   string
	session *Session
	cache   bool
}

// A batch holds the entries that came while the last was being written.
type batch struct {
	entries []entry
	written bool
	err     error
}

// store returns once the entries are committed. Callers that overlap share a transaction.
func (l *Log) store(ctx context.Context, entries ...entry) error {
	if !slices.ContainsFunc(entries, func(e entry) bool { return e.cache || e.session != nil }) {
		return nil
	}
	l.batching.Lock()
	b := l.next
	b.entries = append(b.entries, entries...)
	l.batching.Unlock()

	l.flushing.Lock()
	defer l.flushing.Unlock()
	if !b.written {
		l.batching.Lock()
		l.next = new(batch)
		l.batching.Unlock()
		b.err, b.written = l.write(ctx, l.statementsFor(b.entries)...), true
	}
	if b.err != nil {
		return b.err
	}
	for _, e := range entries {
		e.session.remember(e.key, e.value)
	}
	return nil
}

func (l *Log) statementsFor(entries []entry) []statement {
	var statements []statement
	for _, e := range entries {
		if e.session != nil {
			statements = append(statements, stmt(insertJournal, e.session.Run.ID, e.key[:], e.value))
		}
		if e.cache {
			statements = append(statements, stmt(insertCached, len(e.value)+entryOverhead, e.key[:], e.value))
		}
	}
	return append(statements, stmt(evictCached, l.CacheLimit))
}

// A CacheSize says how much the cache holds.
type CacheSize struct {
	Replies int   `json:"replies"`
	Vectors int   `json:"vectors"`
	Bytes   int64 `json:"bytes"`
}

// CacheSize measures the cache.
func (l *Log) CacheSize(ctx context.Context) (size CacheSize, err error) {
	const query = `SELECT count(*) FILTER (WHERE reply NOT GLOB ?1), count(*) FILTER (WHERE reply GLOB ?1), coalesce(sum(octet_length(reply) + ?2), 0) FROM cache`
	err = l.db.QueryRowContext(ctx, query, vectorPattern, entryOverhead).Scan(&size.Replies, &size.Vectors, &size.Bytes)
	return size, l.db.Explain(err)
}

// ClearCache empties the cache, gives its space back, and returns what it held.
// Runs that can be resumed keep their journals.
func (l *Log) ClearCache(ctx context.Context) (CacheSize, error) {
	size, err := l.CacheSize(ctx)
	if err == nil {
		err = l.write(ctx, stmt(`DELETE FROM cache`))
	}
	if err != nil {
		return size, err
	}
	_, err = l.db.ExecContext(ctx, `VACUUM`)
	return size, l.db.Explain(err)
}
