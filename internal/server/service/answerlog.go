package service

import (
	"errors"
	"os"
	"sync"
	"time"

	"github.com/prompttune/prompttune/internal/table/columns"
	"github.com/prompttune/prompttune/internal/text/value"
	"github.com/prompttune/prompttune/prompt"
	"golang.org/x/time/rate"
)

// An AnswerLog appends inputs and their answers to a file of JSON Lines, which can be
// read as a data file. It opens the file for each line, so the file can be moved away at any time.
type AnswerLog struct {
	path    string
	onError func(error)

	mu        sync.Mutex
	reporting rate.Sometimes
}

// NewAnswerLog checks that the file can be written. Of later errors, onError gets one a minute.
func NewAnswerLog(path string, onError func(error)) (*AnswerLog, error) {
	l := &AnswerLog{path: path, onError: onError, reporting: rate.Sometimes{Interval: time.Minute}}
	return l, l.write("")
}

// Add writes one line. The inputs are members under their own names.
func (l *AnswerLog) Add(v Runnable, input prompt.Values, answer Answer) error {
	row := v.JSON(answer)
	if answer.Problem != "" {
		row["reply"] = answer.Text
	} else if v.Prompt.Shape() == prompt.FreeText {
		row["output"] = answer.Text
	}
	for _, name := range []string{"text", "top", "warnings"} { // a reader would take text for the input
		delete(row, name)
	}
	row[columns.ByModel] = v.Model
	row["timestamp"] = time.Now().UTC().Format(time.RFC3339)
	for _, name := range v.Prompt.InputNames() {
		if taken, ok := row[name]; ok {
			row["served_"+name] = taken
		}
		row[name] = input[name]
	}
	err := l.write(value.JSON(row) + "\n")
	if err != nil {
		l.reporting.Do(func() { l.onError(err) })
	}
	return err
}

func (l *AnswerLog) write(line string) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	file, err := os.OpenFile(l.path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	n, err := file.WriteString(line)
	if info, statErr := file.Stat(); err != nil && statErr == nil { // half a line would spoil the next
		err = errors.Join(err, file.Truncate(info.Size()-int64(n)))
	}
	return errors.Join(err, file.Close())
}
