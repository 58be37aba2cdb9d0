// Package service is what the web and MCP servers share: a catalog that may
// appear or be replaced while they run, and a limit on the use of models.
package service

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/prompttune/prompttune/catalog"
	"github.com/prompttune/prompttune/internal/app"
	"github.com/prompttune/prompttune/internal/app/models"
	"github.com/prompttune/prompttune/internal/app/runlog"
	"github.com/prompttune/prompttune/internal/app/spec"
	"github.com/prompttune/prompttune/internal/app/versions"
	"github.com/prompttune/prompttune/internal/server/workbench"
)

// Config is all that the person who starts a server decides. No request can change it.
type Config struct {
	// App names the catalog's file, which need not exist yet.
	App app.App
	// Servers' Concurrency is how many inputs are answered at once, and its Timeout limits an answer, its wait included.
	Servers spec.Models
	// Queue is how many more inputs may wait.
	Queue    int
	ReadOnly bool
	// Log, if set, gets each input that the JSON API answers.
	Log *AnswerLog
	// Traffic says what becomes of the requests to OpenAI's API that name no version.
	Traffic Traffic
}

// ErrReadOnly reports a write to a read-only service.
var ErrReadOnly = errors.New("nothing was changed, because the server was started with --read-only")

// A Service is safe for concurrent use.
type Service struct {
	Config
	// Connect finds the model of a name.
	Connect func(context.Context, string) (models.Model, error)
	// Workbench holds the uploads and jobs of the pages, which leave it alone if ReadOnly is set.
	Workbench *workbench.Workbench

	catalog file[*catalog.Catalog]
	log     file[*runlog.Log]

	loaded            *lru.Cache[promptKey, Runnable]
	admitted, running chan struct{}
	models            sync.Map // of *connection, by name
}

// New returns a service. It opens no file until one is needed.
func New(c Config) *Service {
	loaded, _ := lru.New[promptKey, Runnable](64) // it fails only for a size under 1
	return &Service{
		loaded: loaded,
		Config: c,
		Connect: func(ctx context.Context, name string) (models.Model, error) {
			return models.New(c.App, c.Servers).Connect(ctx, spec.Task, name)
		},
		Workbench: workbench.New(c.App, c.Servers),
		catalog:   file[*catalog.Catalog]{path: c.App.Catalog, open: catalog.OpenReadOnly},
		log:       file[*runlog.Log]{path: runlog.PathFor(c.App.Catalog), open: runlog.OpenReadOnly},
		admitted:  make(chan struct{}, c.Servers.Concurrency+c.Queue),
		running:   make(chan struct{}, c.Servers.Concurrency),
	}
}

// Close interrupts the jobs, and closes the files.
func (s *Service) Close() error {
	return errors.Join(s.Workbench.Close(), s.catalog.close(), s.log.close())
}

// Check reports a catalog that is there but cannot be read.
func (s *Service) Check(ctx context.Context) error {
	if _, err := s.catalog.get(ctx); !errors.Is(err, catalog.ErrNoCatalog) {
		return err
	}
	return nil
}

// List is [catalog.Catalog.List], where a missing catalog is an empty one.
func (s *Service) List(ctx context.Context, search string) ([]catalog.Entry, error) {
	entries, err := use(ctx, &s.catalog, func(c *catalog.Catalog) ([]catalog.Entry, error) { return c.List(ctx, search) })
	if errors.Is(err, catalog.ErrNoCatalog) {
		return []catalog.Entry{}, nil
	}
	return entries, err
}

// Get is [catalog.Catalog.Get].
func (s *Service) Get(ctx context.Context, ref, model string) (catalog.Version, error) {
	return use(ctx, &s.catalog, func(c *catalog.Catalog) (catalog.Version, error) { return c.Get(ctx, ref, model) })
}

// History is [catalog.Catalog.History].
func (s *Service) History(ctx context.Context, name, model string) ([]catalog.Summary, error) {
	return use(ctx, &s.catalog, func(c *catalog.Catalog) ([]catalog.Summary, error) { return c.History(ctx, name, model) })
}

// Models is [catalog.Catalog.Models].
func (s *Service) Models(ctx context.Context, name string) ([]string, error) {
	return use(ctx, &s.catalog, func(c *catalog.Catalog) ([]string, error) { return c.Models(ctx, name) })
}

// TagLog returns the moves of a name's tags, newest first.
func (s *Service) TagLog(ctx context.Context, name, model string) ([]catalog.TagMove, error) {
	return use(ctx, &s.catalog, func(c *catalog.Catalog) ([]catalog.TagMove, error) { return c.TagLog(ctx, name, model, "") })
}

// TagTargets is [versions.FindTagTargets].
func (s *Service) TagTargets(ctx context.Context, name, tag string) (versions.TagTargets, error) {
	return use(ctx, &s.catalog, func(c *catalog.Catalog) (versions.TagTargets, error) {
		return versions.FindTagTargets(ctx, c, name, tag)
	})
}

// Add is [catalog.Catalog.Add]. It creates the catalog if need be.
func (s *Service) Add(ctx context.Context, v catalog.Version) (stored catalog.Version, added bool, err error) {
	err = s.write(ctx, func(c *catalog.Catalog) error {
		stored, added, err = c.Add(ctx, v)
		return err
	})
	return stored, added, err
}

// Tag points a tag at a version, and returns that version's ID.
func (s *Service) Tag(ctx context.Context, ref, model, tag string) (catalog.ID, error) {
	v, err := s.Get(ctx, ref, model)
	if err != nil {
		return catalog.ID{}, err
	}
	return v.ID(), s.write(ctx, func(c *catalog.Catalog) error {
		_, err := c.Tag(ctx, v.ID().Ref(), v.Model, tag)
		return err
	})
}

// Untag is [catalog.Catalog.Untag].
func (s *Service) Untag(ctx context.Context, name, model, tag string) error {
	return s.write(ctx, func(c *catalog.Catalog) error { _, err := c.Untag(ctx, name, model, tag); return err })
}

// Rollback undoes a tag's last move, on whichever model that was.
func (s *Service) Rollback(ctx context.Context, name, tag string) error {
	return s.write(ctx, func(c *catalog.Catalog) error { _, err := c.Rollback(ctx, name, "", tag); return err })
}

// RollbackTarget is [catalog.Catalog.RollbackTarget].
func (s *Service) RollbackTarget(ctx context.Context, name, tag string) (catalog.ID, error) {
	return use(ctx, &s.catalog, func(c *catalog.Catalog) (catalog.ID, error) { return c.RollbackTarget(ctx, name, tag) })
}

func (s *Service) write(ctx context.Context, change func(*catalog.Catalog) error) error {
	if s.ReadOnly {
		return ErrReadOnly
	}
	c, err := catalog.Open(ctx, s.App.Catalog)
	if err != nil {
		return err
	}
	return errors.Join(change(c), c.Close())
}

// RunLog returns the run log, open for reading. With none, the error is [runlog.ErrNotFound].
func (s *Service) RunLog(ctx context.Context) (*runlog.Log, error) {
	log, err := s.log.get(ctx)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%w yet", runlog.ErrNotFound)
	}
	return log, err
}
