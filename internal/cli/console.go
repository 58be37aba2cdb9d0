package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"os"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/prompttune/prompttune/internal/app"
	"github.com/prompttune/prompttune/internal/app/data"
	"github.com/prompttune/prompttune/internal/app/runlog"
	"github.com/prompttune/prompttune/internal/app/spec"
	"github.com/prompttune/prompttune/internal/cli/catalogview"
	"github.com/prompttune/prompttune/internal/cli/screen"
	"github.com/prompttune/prompttune/internal/cli/term"
)

// A console holds the streams, the environment and the flags that all commands
// share. Data goes to stdout, and remarks to stderr.
type console struct {
	stdin          io.Reader
	stdout, stderr io.Writer
	getenv         func(string) string
	release        string
	// remarks prints to stderr, clear of the progress line that watcher draws.
	remarks *screen.Printer
	watcher *screen.Watcher

	catalogFlag string
	// dir is where commands are started, if not in the current folder.
	dir             string
	json, wroteJSON bool
}

func newConsole(stdin io.Reader, stdout, stderr io.Writer, getenv func(string) string) *console {
	remarks := screen.New(stderr, getenv)
	c := &console{stdin: stdin, stdout: stdout, stderr: stderr, getenv: getenv, release: "(devel)", remarks: remarks, watcher: remarks.Watch()}
	if term.IsTerminal(stdin) && term.IsTerminal(stderr) {
		c.watcher.AskAt(stdin)
	}
	return c
}

// app returns the application, set up from the flags and the environment.
func (c *console) app() app.App {
	dir, _ := os.Getwd() // without it, commands start in the current folder
	return app.App{
		Catalog: cmp.Or(c.catalogFlag, c.getenv("PROMPTTUNE_CATALOG"), "prompts.db"), Dir: cmp.Or(c.dir, dir), Release: c.release,
		CacheLimit: c.cacheLimit, Secret: c.secret, Defaults: c.serverDefaults,
		OnEvent: c.watcher.Show, AskForFeedback: c.watcher.AskForFeedback, AskAboutDraft: c.watcher.AskAboutDraft,
	}
}

func (c *console) cacheLimit() (int64, error) {
	text := c.getenv("PROMPTTUNE_CACHE_SIZE")
	if text == "" {
		return runlog.DefaultCacheLimit, nil
	}
	limit, err := humanize.ParseBytes(text)
	if err != nil {
		return 0, usagef("PROMPTTUNE_CACHE_SIZE is %q; give a size such as 500MB", text)
	}
	return int64(min(limit, math.MaxInt64/2)), nil
}

func (c *console) serverDefaults(api, role string) app.ServerDefaults {
	host, key, apiKey := "OLLAMA_HOST", "PROMPTTUNE_API_KEY", strings.ToUpper(api)+"_API_KEY"
	if api == spec.APIOpenAI {
		host = "OPENAI_BASE_URL"
	}
	if role != "" {
		key = "PROMPTTUNE_" + strings.ToUpper(role) + "_API_KEY"
	}
	return app.ServerDefaults{
		Host: c.getenv(host), HostSource: host, Key: c.getenv(key), KeySource: key,
		VendorKey: c.getenv(apiKey), VendorKeySource: apiKey, ID: c.getenv("PROMPTTUNE_EMBED_SERVER_ID"),
	}
}

// writeJSON writes a command's one JSON object.
func (c *console) writeJSON(v any) error {
	c.watcher.Clear()
	c.wroteJSON = true
	enc := json.NewEncoder(c.stdout)
	enc.SetEscapeHTML(false)
	enc.SetIndent("", "  ")
	return enc.Encode(v)
}

// report writes object if --json was given, and else calls show with a printer for stdout.
func (c *console) report(object any, show func(*screen.Printer)) error {
	if c.json {
		return c.writeJSON(object)
	}
	c.watcher.Clear()
	show(screen.New(c.stdout, c.getenv))
	return nil
}

// present writes object if --json was given, and else the screen.
func (c *console) present(object any, screen string) error {
	if c.json {
		return c.writeJSON(object)
	}
	_, err := io.WriteString(c.stdout, screen)
	return err
}

func (c *console) catalogView() catalogview.View {
	return catalogview.View{Style: term.StyleFor(c.stdout, c.getenv), Width: term.Width(c.stdout)}
}

// sentencef returns a screen of one line.
func sentencef(format string, args ...any) string {
	return term.Safe(fmt.Sprintf(format, args...)) + "\n"
}

func (c *console) remarkf(format string, args ...any) { c.remarks.Line(format, args...) }
func (c *console) warnf(format string, args ...any)   { c.remarks.Line("warning: "+format, args...) }

// source returns the data file at path, or standard input for "-".
func (c *console) source(path string) data.Source {
	if path == "-" {
		return data.Source{Name: "standard input", Reader: c.stdin}
	}
	return data.Source{Name: path}
}
