// Package record saves an app's requests and its model's replies, in a file of JSON Lines for each of the app's prompts.
package record

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/prompttune/prompttune/internal/gateway"
	"github.com/prompttune/prompttune/internal/table/sheet"
	"github.com/prompttune/prompttune/internal/text/traffic"
	"github.com/prompttune/prompttune/internal/text/value"
	"golang.org/x/time/rate"
)

// A Recorder appends to the files of one folder. It opens a file for each line, so they can be moved away at any time.
type Recorder struct {
	Folder  string
	Limit   int64
	onError func(error)

	mu        sync.Mutex
	files     sorter
	size      int64
	measured  time.Time
	status    Status
	reporting rate.Sometimes
}

// A Status counts the requests that were saved, and those that could not be.
type Status struct {
	Saved, Lost int
	// Problem says why the last one was lost, unless one has been saved since.
	Problem string
}

// Open makes a folder that only its owner can read, unless it is there, and checks that it can be written to.
// Its recordings may take so many bytes. Of later errors, onError gets one a minute.
func Open(folder string, limit int64, onError func(error)) (*Recorder, error) {
	r := &Recorder{Folder: folder, Limit: limit, onError: onError, reporting: rate.Sometimes{Interval: time.Minute}}
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return nil, err
	}
	probe, err := os.CreateTemp(folder, ".probe-")
	if err != nil {
		return nil, err
	}
	for _, f := range r.Files() {
		r.files.recall(filepath.Join(folder, f.Name))
	}
	return r, errors.Join(probe.Close(), os.Remove(probe.Name()))
}

// A File is one of the folder's recordings.
type File struct {
	Name string
	Size int
}

// Files lists the folder's recordings.
func (r *Recorder) Files() (files []File) {
	entries, _ := os.ReadDir(r.Folder) // the next write reports a folder that has gone
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && info.Mode().IsRegular() && ownName.MatchString(entry.Name()) {
			files = append(files, File{entry.Name(), int(info.Size())})
		}
	}
	return files
}

// Status returns the counts since the recorder was opened.
func (r *Recorder) Status() Status {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.status
}

// Add saves a chat request that the upstream has answered in full. Of its headers, nothing is saved.
func (r *Recorder) Add(header http.Header, body []byte, response gateway.Response) {
	if response.Status != http.StatusOK {
		return
	}
	req, err := gateway.ReadRequest(body)
	reply := gateway.ReadReply(response.Body)
	if err != nil || !reply.Whole || len(req.Messages) == 0 || reply.Text == "" && reply.Finish == "" && reply.ToolCalls == nil {
		return
	}
	var asked, answered bytes.Buffer
	if err = json.Compact(&asked, body); json.Compact(&answered, response.Body) != nil { // a stream
		answered.Reset()
		answered.WriteString(value.JSON(reply.Completion()))
	}
	if max(asked.Len(), answered.Len()) > sheet.MaxCellSize/2 { // a reader may spell it longer
		err = fmt.Errorf("a request or its reply is larger than %s", humanize.IBytes(sheet.MaxCellSize/2))
	}
	line := strings.ToValidUTF8(fmt.Sprintf(`{"timestamp":%q,"request":%s,"response":%s}`+"\n", time.Now().UTC().Format(time.RFC3339), &asked, &answered), "\uFFFD")
	for _, name := range []string{"Authorization", "Api-Key", "X-Api-Key"} {
		if words := strings.Fields(header.Get(name)); len(words) > 0 && isSecret(words[len(words)-1]) {
			line = strings.ReplaceAll(line, words[len(words)-1], "[key]")
		}
	}
	marks := traffic.MarksOf(req.Messages, req.Members)

	r.mu.Lock()
	defer r.mu.Unlock()
	if err == nil {
		err = r.write(marks, line)
	}
	if err == nil {
		r.status.Saved, r.status.Problem = r.status.Saved+1, ""
		return
	}
	r.status.Lost, r.status.Problem = r.status.Lost+1, err.Error()
	r.reporting.Do(func() { r.onError(err) })
}

// isSecret tells a key from a word that stands in for one, such as "ollama", and may well be in a user's text.
func isSecret(key string) bool {
	return len(key) >= 12 && strings.ContainsAny(key, "-_0123456789") && !strings.ContainsAny(key, `"\,:{}`)
}

func (r *Recorder) write(marks traffic.Marks, line string) error {
	full := func() bool { return r.size+int64(len(line)) > r.Limit }
	if r.measured.IsZero() || full() && time.Since(r.measured) > time.Second { // files may have been moved away
		r.size, r.measured = 0, time.Now()
		for _, f := range r.Files() {
			r.size += int64(f.Size)
		}
	}
	if full() {
		return fmt.Errorf("%s has reached its limit of %s: move its files away, or raise --record-limit", r.Folder, humanize.Bytes(uint64(r.Limit)))
	}
	path := filepath.Join(r.Folder, r.files.nameFor(marks))
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if errors.Is(err, os.ErrNotExist) && os.MkdirAll(r.Folder, 0o700) == nil {
		file, err = os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	}
	if err != nil {
		return err
	}
	n, err := file.WriteString(line)
	if err == nil {
		r.size += int64(n)
	} else if info, statErr := file.Stat(); statErr == nil { // half a line would spoil the next
		err = errors.Join(err, file.Truncate(info.Size()-int64(n)))
	}
	return errors.Join(err, file.Close())
}
