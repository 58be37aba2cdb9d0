package main

import (
	"context"
	"math"

	"github.com/dustin/go-humanize"
	"github.com/prompttune/prompttune/internal/runlog"
)

func init() { badInput = append(badInput, runlog.ErrNotFound, runlog.ErrBusy) }

// runLogPath returns the path of the run log beside the catalog.
func (a *app) runLogPath() string { return runlog.PathFor(a.catalogPath()) }

// openRunLog opens the run log for writing, and creates it if need be.
func (a *app) openRunLog(ctx context.Context) (*runlog.Log, error) {
	limit, err := a.cacheLimit()
	if err != nil {
		return nil, err
	}
	log, err := runlog.Open(ctx, a.runLogPath())
	if err == nil {
		log.CacheLimit = limit
	}
	return log, err
}

func (a *app) cacheLimit() (int64, error) {
	text := a.getenv("PROMPTTUNE_CACHE_SIZE")
	if text == "" {
		return runlog.DefaultCacheLimit, nil
	}
	limit, err := humanize.ParseBytes(text)
	if err != nil {
		return 0, usagef("PROMPTTUNE_CACHE_SIZE is %q; give a size such as 500MB", text)
	}
	return int64(min(limit, math.MaxInt64/2)), nil
}
