// Package program runs a user's own program once for each row, with other texts in the place of its own.
// The program's model calls come to a gateway on loopback, by an address of that row's own.
package program

import (
	"cmp"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"log"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prompttune/prompttune/internal/app"
	"github.com/prompttune/prompttune/internal/app/models"
	"github.com/prompttune/prompttune/internal/app/program/process"
	"github.com/prompttune/prompttune/internal/app/spec"
	"github.com/prompttune/prompttune/internal/app/spec/scorerspec"
	"github.com/prompttune/prompttune/internal/app/versions/source"
	"github.com/prompttune/prompttune/internal/gateway"
	"github.com/prompttune/prompttune/internal/gateway/known"
	"github.com/prompttune/prompttune/prompt"
)

// A Program is a command that is ready to be run on rows. It is closed with its session.
type Program struct {
	spec.Program
	session *models.Session
	argv    []string
	files   source.Files
	// mark is in the environment of all that it starts, and of nothing else.
	mark string

	relay    models.Relay
	upstream *gateway.Upstream
	server   *http.Server
	address  string
	// slots holds one item for each request that the model server has in hand.
	slots chan struct{}

	running   sync.Map // of *attempt, by the secret in its address
	cacheKeys sync.Map // by model
	// results holds what rows gave before a run's journal was there to keep it.
	results sync.Map
	noted   sync.Map
	warning sync.Once
	// witness holds a row that the program has answered, and the texts that it had.
	witness atomic.Pointer[witness]
}

// Open checks that a program can be started, says that it will be, and starts the gateway. The files are those that it reads its texts from.
func Open(session *models.Session, settings spec.Program, files source.Files) (_ *Program, err error) {
	settings.Timeout, settings.Dir = cmp.Or(settings.Timeout, spec.DefaultProgramTimeout), cmp.Or(settings.Dir, session.Dir)
	p := &Program{Program: settings, session: session, files: files, mark: "PROMPTTUNE_MARK=" + rand.Text(), slots: make(chan struct{}, max(1, session.Models.Concurrency))}
	if p.argv, err = scorerspec.SplitCommand(p.Command); err != nil {
		return nil, app.Invalidf("--program: %w", err)
	}
	name := p.argv[0]
	if filepath.Base(name) != name && !filepath.IsAbs(name) && p.Dir != "" {
		name = filepath.Join(p.Dir, name)
	}
	if _, err := exec.LookPath(name); err != nil {
		return nil, app.Invalidf("--program cannot start %q (%w): give the command as you would type it, such as \"python app.py\"", p.argv[0], errors.Unwrap(err))
	}
	if p.relay, err = session.Relay(); err != nil {
		return nil, err
	}
	if p.upstream, err = gateway.NewUpstream(p.relay.BaseURL); err != nil {
		return nil, err
	}
	p.upstream.Prepare = func(h http.Header) { // the program's own key is for another server
		for _, name := range []string{"Authorization", "Api-Key", "X-Api-Key"} {
			h.Del(name)
		}
		if p.relay.Key != "" {
			h.Set("Authorization", "Bearer "+p.relay.Key)
		}
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	p.address = "http://" + listener.Addr().String()
	p.server = &http.Server{Handler: http.HandlerFunc(p.serve), ReadHeaderTimeout: time.Minute, ErrorLog: log.New(io.Discard, "", 0)}
	go p.server.Serve(listener) //nolint:errcheck // it ends when it is closed
	session.Hold(p)
	session.Notef("note: %q will be run many times, at least once for each row and %d at a time. Whatever else it does, such as sending mail or changing a database, it will do each time.",
		p.Command, cap(p.slots))
	return p, nil
}

// Close stops the gateway, and the processes that have detached themselves from their rows.
func (p *Program) Close() error {
	process.EndMarked(p.mark)
	p.upstream.Close()
	return p.server.Close()
}

// serve hands a request to the row whose address it came to.
func (p *Program) serve(w http.ResponseWriter, r *http.Request) {
	secret, rest, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")
	r.URL.Path, r.URL.RawPath = path.Clean("/"+rest), ""
	if strings.HasPrefix(r.URL.Path, "/v1/v1/") { // a client that adds /v1 itself
		r.URL.Path = strings.TrimPrefix(r.URL.Path, "/v1")
	}
	row, ok := p.running.Load(secret)
	if !ok {
		gateway.Errorf(r.URL.Path, http.StatusNotFound, "", "this address is no row's: use all of OPENAI_BASE_URL or OLLAMA_HOST, with its path").Write(w)
		return
	}
	(&gateway.Handler{Answer: row.(*attempt).answer, Upstream: p.upstream}).ServeHTTP(w, r)
}

// admit gives an attempt an address of its own, until leave is called.
func (p *Program) admit(a *attempt) (address string, leave func()) {
	secret := rand.Text()
	p.running.Store(secret, a)
	return p.address + "/" + secret, func() { p.running.Delete(secret) }
}

// A trial is one version of the texts, made ready for the program.
type trial struct {
	swapper *known.Swapper
	// folder holds the files with the texts in them.
	folder string
}

// prepare returns a trial whose requests get the texts of sent, and whose folder gets those of stored. The caller removes the folder.
func (p *Program) prepare(sent, stored prompt.Prompt) (t trial, err error) {
	files := slices.Clone(p.files)
	for i, f := range files { // they may have been written to since the run began
		if data, err := os.ReadFile(f.Path); err == nil {
			files[i].Data = data
		}
	}
	var texts []known.Text
	own, err := files.Texts()
	if err != nil {
		return t, app.Invalidf("%w", err)
	}
	for _, text := range sent.Texts {
		now := text
		if at := slices.IndexFunc(own, func(t prompt.NamedText) bool { return t.Name == text.Name }); at >= 0 {
			now = own[at]
		}
		texts = append(texts, known.Text{Name: text.Name, Own: now.Text, Candidate: text.Text})
	}
	if files, err = p.files.Holding(stored); err != nil {
		return t, app.Invalidf("%w", err)
	}
	t.swapper = known.NewSwapper(texts)
	if t.folder, err = os.MkdirTemp("", "prompttune-texts-"); err != nil {
		return t, err
	}
	root, err := os.OpenRoot(t.folder)
	if err != nil {
		return t, err
	}
	defer root.Close()
	for _, f := range files { // each is there without its folder too, unless that name is another's
		err = errors.Join(err, root.MkdirAll(path.Dir(f.Name), 0o700), root.WriteFile(f.Name, f.Data, 0o600))
		if _, statErr := root.Stat(path.Base(f.Name)); errors.Is(statErr, fs.ErrNotExist) {
			err = errors.Join(err, root.WriteFile(path.Base(f.Name), f.Data, 0o600))
		}
	}
	return t, err
}

// TextsOf returns the texts in a program's files, which must differ: a request does not say which file its text is from.
func TextsOf(files source.Files) ([]prompt.NamedText, error) {
	texts, err := files.Texts()
	if err != nil {
		return nil, app.Invalidf("--prompt-file %w", err)
	}
	for i, text := range texts {
		if at := slices.IndexFunc(texts[:i], func(other prompt.NamedText) bool { return other.Text == text.Text }); at >= 0 {
			return nil, app.Invalidf("%s and %s hold the same text, so the program's requests do not show which is which: change a word in one, or name only one", texts[at].Name, text.Name)
		}
	}
	return texts, nil
}

// Locate returns a version's files, each with its place on the disk if it is in the current folder or in dir.
func Locate(files source.Files, dir string) source.Files {
	files = slices.Clone(files)
	for i, f := range files {
		for _, place := range []string{f.Name, filepath.Join(dir, f.Name), filepath.Join(dir, path.Base(f.Name))} {
			if info, err := os.Stat(place); err == nil && info.Mode().IsRegular() && files[i].Path == "" {
				files[i].Path, _ = filepath.Abs(place) // without a current folder it stays ""
			}
		}
	}
	return files
}

// noteOnce sends a note that rows may each come upon.
func (p *Program) noteOnce(note string) {
	if _, told := p.noted.LoadOrStore(note, true); !told {
		p.session.Send(app.Note(note))
	}
}
