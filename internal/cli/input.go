package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/prompttune/prompttune/internal/app"
	"github.com/prompttune/prompttune/internal/app/spec/ownprompt/promptfile"
	"github.com/prompttune/prompttune/internal/app/versions/source"
	"github.com/prompttune/prompttune/internal/text/textfile"
)

// readFileOrStdin returns the bytes of a file, or of standard input for "-". There may be at most limit.
func readFileOrStdin(ctx context.Context, c *console, path string, limit int64) ([]byte, error) {
	data, err := app.Interruptible(ctx, func() ([]byte, error) {
		if path == "-" {
			return io.ReadAll(io.LimitReader(c.stdin, limit+1))
		}
		file, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		return io.ReadAll(io.LimitReader(file, limit+1))
	})
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, usagef("cannot read %s: %w", path, failed.Err)
	}
	if int64(len(data)) > limit {
		return nil, usagef("%s is larger than the limit of %d MiB", path, limit>>20)
	}
	return data, err
}

// textLimit is the size of the largest file that is read as one text.
const textLimit = 16 << 20

// readOwnPrompt adds the prompt file at path, in any of its formats, to files. It does nothing if path is "".
func readOwnPrompt(ctx context.Context, c *console, what, path string, files *source.Files) error {
	if path == "" {
		return nil
	}
	data, err := readFileOrStdin(ctx, c, path, textLimit)
	if err != nil {
		return err
	}
	if _, err := decodeText(c, what, path, data); err != nil {
		return err
	}
	*files = files.Add(source.KindPrompt, path, data)
	if _, err := promptfile.Parse((*files)[len(*files)-1].Name, data); err != nil {
		return usagef("%s %s: %w", what, c.source(path).Name, err)
	}
	return nil
}

// readPromptFile is readTextFile for a prompt that must be plain text.
func readPromptFile(ctx context.Context, c *console, what, path string, text *string) error {
	if err := readTextFile(ctx, c, what, path, text); err != nil || path == "" {
		return err
	}
	f, err := promptfile.Parse(path, []byte(*text))
	if err == nil && f.Format != promptfile.Text {
		err = fmt.Errorf("it is %s: give the text alone", f.Format)
	}
	if err != nil {
		return usagef("%s %s: %w", what, c.source(path).Name, err)
	}
	return nil
}

// readTextFile sets text from a file, or from standard input for "-". It does
// nothing if path is "". Its errors begin with what, such as a flag.
func readTextFile(ctx context.Context, c *console, what, path string, text *string) error {
	err := readRawText(ctx, c, what, path, text)
	if path != "" {
		*text = strings.TrimSpace(*text)
	}
	return err
}

// readRawText is readTextFile that keeps the space around the text.
func readRawText(ctx context.Context, c *console, what, path string, text *string) error {
	if path == "" {
		return nil
	}
	data, err := readFileOrStdin(ctx, c, path, textLimit)
	if err != nil {
		return err
	}
	*text, err = decodeText(c, what, path, data)
	return err
}

func decodeText(c *console, what, path string, data []byte) (string, error) {
	text, err := textfile.Decode(data)
	if err != nil {
		return "", usagef("%s: cannot read %s: %w", what, c.source(path).Name, err)
	}
	if strings.TrimSpace(text) == "" {
		return "", usagef("%s: %s is empty", what, c.source(path).Name)
	}
	return text, nil
}
