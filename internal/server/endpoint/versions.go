package endpoint

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/prompttune/prompttune/catalog"
	"github.com/prompttune/prompttune/internal/gateway"
	"github.com/prompttune/prompttune/internal/server/service"
	"golang.org/x/sync/singleflight"
)

// A version is a stored one that is ready to answer.
type version struct {
	service.Runnable
	created time.Time
	// promise is the least share of its sure answers that should agree with the upstream's.
	promise float64
}

// usualPromise is the most that is asked of a version with no error limit.
const usualPromise = 0.9

// load returns the version that a ref names. Where its name is stored for several models, a slash and the model follow it.
func load(ctx context.Context, svc *service.Service, name string, known *version) (*version, error) {
	ref, model, _ := strings.Cut(name, "/")
	r, err := svc.Load(ctx, ref, model)
	if err != nil {
		return nil, err
	} else if known != nil && known.Same(r) {
		return known, nil
	}
	stored, err := svc.Get(ctx, r.ID().Ref(), r.Model)
	v := &version{r, stored.CreatedAt, usualPromise}
	if limit := r.Prompt.ErrorLimit; limit != nil {
		v.promise = 1 - limit.Rate
	} else if score := stored.Score(); score != nil && score.Interval[0] > 0 {
		v.promise = min(usualPromise, score.Interval[0])
	}
	return v, err
}

// A versionCache says what a name stands for without a look into the catalog, for as long as that is unchanged.
// Every request of an app goes through it, and must not wait for a catalog that is being written.
type versionCache struct {
	service *service.Service
	entries *lru.Cache[string, lookup]
	loading singleflight.Group
}

type lookup struct {
	version *version
	err     error
	stamp   stamp
	at      time.Time
}

// A stamp changes when a file does.
type stamp struct{ size, modified int64 }

func newVersionCache(svc *service.Service) *versionCache {
	entries, _ := lru.New[string, lookup](128) // it fails only for a size under 1
	return &versionCache{service: svc, entries: entries}
}

func (c *versionCache) get(name string) (*version, error) {
	const fresh, patience, longestName = time.Second, 200 * time.Millisecond, 1000
	if name == "" || len(name) > longestName {
		return nil, fmt.Errorf("%w: no ref is so long", catalog.ErrNotFound)
	}
	var now stamp
	if info, err := os.Stat(c.service.App.Catalog); err == nil {
		now = stamp{info.Size(), info.ModTime().UnixNano()}
	}
	last, known := c.entries.Get(name)
	if known && last.stamp == now && time.Since(last.at) < fresh {
		return last.version, last.err
	}
	loaded := c.loading.DoChan(name, func() (any, error) {
		next := lookup{stamp: now, at: time.Now()}
		next.version, next.err = load(context.Background(), c.service, name, last.version)
		c.entries.Add(name, next)
		return next, nil
	})
	var tooLate <-chan time.Time
	if known {
		tooLate = time.After(patience)
	}
	select {
	case result := <-loaded:
		last = result.Val.(lookup)
	case <-tooLate:
	}
	return last.version, last.err
}

// models lists each name, and each of its tags.
func (e *Endpoint) models(ctx context.Context) *gateway.Response {
	entries, err := e.host.List(ctx, "")
	if err != nil {
		return e.failure(err)
	}
	list := []map[string]any{}
	for i, entry := range entries {
		history, err := e.host.History(ctx, entry.Name, entry.Model)
		if err != nil {
			return e.failure(err)
		}
		suffix := ""
		if slices.ContainsFunc(slices.Concat(entries[:i], entries[i+1:]), func(other catalog.Entry) bool { return other.Name == entry.Name }) {
			suffix = "/" + entry.Model
		}
		list = append(list, modelEntry(entry.Name+suffix, entry.Newest.CreatedAt))
		for _, v := range history {
			for _, tag := range v.Tags {
				list = append(list, modelEntry(entry.Name+"@"+tag+suffix, v.CreatedAt))
			}
		}
	}
	return gateway.JSON(http.StatusOK, map[string]any{"object": "list", "data": list})
}

func modelEntry(name string, created time.Time) map[string]any {
	return map[string]any{"id": name, "object": "model", "created": created.Unix(), "owned_by": "prompttune"}
}
