package app

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"os"
	"path/filepath"

	"github.com/prompttune/prompttune/internal/app/runlog"
)

// An OutFile is a file that a command is told to write. The command replaces only
// what it wrote there itself and nobody has edited since, unless it is forced.
type OutFile struct {
	// Path is "" if the command was told of none.
	Path string
	// Command names the command and its flag, as in "eval --out".
	Command string
	Force   bool
}

// CheckOut reports a file that the command may not replace.
func (a App) CheckOut(ctx context.Context, out OutFile) error {
	if info, err := os.Stat(out.Path); err != nil || out.Force || !info.Mode().IsRegular() || info.Size() == 0 {
		return nil // there is nothing to lose, and the writer says what else is wrong
	}
	last := a.LastWritten(ctx, out.Path)
	if last.Command != out.Command {
		return Invalidf("%s exists already, and was not written by %s: name another file, or add --force to replace it", out.Path, out.Command)
	}
	hash, err := hashOf(out.Path)
	if err == nil && hash != last.Hash {
		return Invalidf("%s has been edited since %s wrote it: name another file, or add --force to replace it", out.Path, out.Command)
	}
	return err
}

// LastWritten returns the run log's record of a file. Without a log that can be read, no file is known to be ours.
func (a App) LastWritten(ctx context.Context, name string) (last runlog.Output) {
	if path, err := filepath.Abs(name); err == nil {
		_ = a.ReadRunLog(ctx, func(log *runlog.Log) (err error) {
			last, err = log.Output(ctx, path)
			return err
		})
	}
	return last
}

// NoteOut records a file as the command's own. If that fails, as in a read-only folder, replacing the file will need force.
func (a App) NoteOut(ctx context.Context, out OutFile) {
	path, pathErr := filepath.Abs(out.Path)
	hash, err := hashOf(out.Path)
	if err != nil || pathErr != nil {
		return
	}
	if log, err := a.OpenRunLog(context.WithoutCancel(ctx)); err == nil {
		defer log.Close()
		_ = log.SaveOutput(ctx, path, runlog.Output{Command: out.Command, Hash: hash})
	}
}

// WriteOut calls write, which writes the file, if the command may replace what is there.
func (a App) WriteOut(ctx context.Context, out OutFile, write func() error) error {
	if err := a.CheckOut(ctx, out); err != nil {
		return err
	}
	if err := write(); err != nil {
		return err
	}
	a.NoteOut(ctx, out)
	return nil
}

// hashOf returns the SHA-256 of a file.
func hashOf(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	sum := sha256.New()
	_, err = io.Copy(sum, file)
	return hex.EncodeToString(sum.Sum(nil)), err
}
