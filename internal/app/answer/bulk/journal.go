package bulk

import (
	"bufio"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"

	"github.com/prompttune/prompttune/internal/filelock"
	"github.com/prompttune/prompttune/internal/table/sheet"
	"github.com/prompttune/prompttune/internal/text/value"
	"github.com/prompttune/prompttune/prompt"
)

// A journal holds the answers to a file's first rows, one line each. The reply
// cache alone would not do: it has a size limit, and a large file outruns it.
type journal struct {
	file      *os.File
	unlock    func() error
	source    string // what decides an answer, beside the row
	reader    *bufio.Reader
	end       int64 // of the entries that were read or added
	truncated bool  // nothing follows end
	done      bool  // the output is written
}

type entry struct {
	Key    string        `json:"key"`
	Answer prompt.Answer `json:"answer"`
}

func openJournal(out string, p prompt.Prompt, digest string) (*journal, error) {
	path := filepath.Join(filepath.Dir(out), "."+filepath.Base(out)+".progress")
	j := &journal{source: fmt.Sprintf("%x", sha256.Sum256([]byte(digest+value.JSON(p))))}
	var err error
	if j.unlock, err = filelock.Lock(path + ".lock"); errors.Is(err, filelock.ErrHeld) {
		return nil, sheet.Errorf("another process is writing %s: wait for it, or give --out another name", out)
	} else if err != nil {
		return nil, err
	}
	if j.file, err = os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600); err != nil {
		return nil, errors.Join(err, j.unlock())
	}
	j.rewind()
	return j, nil
}

func (j *journal) key(values prompt.Values) string {
	sum := sha256.Sum256([]byte(j.source + value.JSON(values)))
	return hex.EncodeToString(sum[:12])
}

func (j *journal) rewind() {
	j.reader, j.end = bufio.NewReader(io.NewSectionReader(j.file, 0, math.MaxInt64)), 0
}

// next returns the next entry's answer, if it is whole and answers these values.
func (j *journal) next(values prompt.Values) (prompt.Answer, bool) {
	var e entry
	line, err := j.reader.ReadBytes('\n')
	if err != nil || json.Unmarshal(line, &e) != nil || e.Key != j.key(values) {
		return prompt.Answer{}, false
	}
	j.end += int64(len(line))
	return e.Answer, true
}

// add writes an entry after the last that next accepted.
func (j *journal) add(values prompt.Values, answer prompt.Answer) error {
	if !j.truncated {
		if err := j.file.Truncate(j.end); err != nil {
			return err
		}
		j.truncated = true
	}
	n, err := j.file.WriteAt([]byte(value.JSON(entry{j.key(values), answer})+"\n"), j.end)
	j.end += int64(n)
	return err
}

// close removes a journal that is done or empty. One that stays behind does no harm.
func (j *journal) close() {
	info, err := j.file.Stat()
	_ = j.file.Close()
	if j.done || err == nil && info.Size() == 0 {
		_ = os.Remove(j.file.Name())
	}
	_ = j.unlock()
}
