package cli

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/prompttune/prompttune/internal/app"
	"github.com/prompttune/prompttune/internal/app/spec/ownprompt"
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

// readPromptFile is readTextFile for a prompt, which must not be in another tool's format.
func readPromptFile(ctx context.Context, c *console, what, path string, text *string) error {
	if err := readTextFile(ctx, c, what, path, text); err != nil || path == "" {
		return err
	}
	if err := ownprompt.CheckFormat(path, *text); err != nil {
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
	const limit = 16 << 20
	if path == "" {
		return nil
	}
	data, err := readFileOrStdin(ctx, c, path, limit)
	if err != nil {
		return err
	}
	if *text, err = textfile.Decode(data); err != nil {
		return usagef("%s: cannot read %s: %w", what, c.source(path).Name, err)
	}
	if strings.TrimSpace(*text) == "" {
		return usagef("%s: %s is empty", what, c.source(path).Name)
	}
	return nil
}
