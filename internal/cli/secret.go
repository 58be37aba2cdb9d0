package cli

import (
	"cmp"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// secret returns the random bytes that mark runs as this user's, and makes them the first time. It is nil if they have no place.
func (c *console) secret() []byte {
	dir := cmp.Or(c.getenv("XDG_STATE_HOME"), c.getenv("LOCALAPPDATA"))
	if dir == "" {
		dir = filepath.Join(c.getenv("HOME"), ".local", "state")
	}
	if !filepath.IsAbs(dir) { // a file in the current folder may have come with the run log
		return nil
	}
	path := filepath.Join(dir, "prompttune", "secret")
	secret, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) && makeSecret(path) == nil {
		secret, _ = os.ReadFile(path) // without one, no run is the user's own
	}
	return secret
}

// makeSecret leaves a secret that another process has just made as it is.
func makeSecret(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	draft := path + "-" + rand.Text()
	defer os.Remove(draft)
	if err := os.WriteFile(draft, []byte(rand.Text()+"\n"), 0o600); err != nil {
		return err
	}
	if err := os.Link(draft, path); err == nil || errors.Is(err, fs.ErrExist) {
		return nil
	}
	return os.Rename(draft, path) // the file system has no links
}
