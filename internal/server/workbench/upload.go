package workbench

import (
	"context"
	"errors"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/dustin/go-humanize"
	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/app/data"
	"github.com/prompttune/prompttune/internal/errkind"
	"github.com/prompttune/prompttune/internal/filelock"
	"github.com/prompttune/prompttune/internal/text/value"
)

// An Upload is a file that was sent to the server. Its bytes never change.
type Upload struct {
	ID string `json:"id"`
	// Name is the file's on the sender's machine. It is only shown, and is never a path here.
	Name      string    `json:"name"`
	Size      int64     `json:"size"`
	CreatedAt time.Time `json:"created_at"`
	// Options say how it is read, and NoAnswers that none of its columns is to be taken for the answer.
	Options   dataset.Options `json:"options"`
	NoAnswers bool            `json:"no_answers,omitempty"`
	// Run is set if it is no file that was sent, but a copy of that run's rows.
	Run string `json:"run,omitempty"`
}

// PromptName returns the default name for a prompt tuned on the upload.
func (u Upload) PromptName() string {
	return data.Source{Name: filepath.Join("prompt", u.Name)}.DefaultName() // a file called train takes its folder's name
}

// extension returns that of the files made from the upload: its own, if that format can be written.
func (u Upload) extension() string {
	if own := strings.ToLower(path.Ext(u.Name)); slices.Contains([]string{".tsv", ".jsonl", ".ndjson", ".json", ".xlsx"}, own) {
		return own
	}
	return ".csv"
}

// derivedName names a download that is made from the upload, and that should not replace the user's own file.
func (u Upload) derivedName(suffix string) string {
	return strings.TrimSuffix(u.Name, path.Ext(u.Name)) + "-" + suffix + u.extension()
}

func (w *Workbench) folder(u Upload) string { return filepath.Join(w.dir, u.ID) }

func (w *Workbench) original(u Upload) string { return filepath.Join(w.folder(u), "original") }

// Add stores a file. It fails with [ErrTooLarge] as soon as the file passes a limit.
func (w *Workbench) Add(ctx context.Context, name string, content io.Reader) (Upload, error) {
	return w.add(ctx, Upload{Name: shownName(name)}, content)
}

func (w *Workbench) add(ctx context.Context, u Upload, content io.Reader) (_ Upload, err error) {
	room := w.MaxStored
	others, err := w.Uploads(ctx)
	if err != nil {
		return u, err
	}
	for _, other := range others {
		room -= other.Size
	}
	u.ID, u.CreatedAt = newID(), time.Now()
	if err := os.MkdirAll(w.folder(u), 0o700); err != nil {
		return u, err
	}
	defer func() {
		if err != nil {
			os.RemoveAll(w.folder(u))
		}
	}()
	unlock, err := filelock.Lock(filepath.Join(w.folder(u), arrivingLock))
	if err != nil {
		return u, err
	}
	defer unlock() //nolint:errcheck // a lock file that stays behind holds no lock
	file, err := os.OpenFile(w.original(u), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return u, err
	}
	u.Size, err = io.Copy(file, io.LimitReader(content, min(w.MaxUpload, room)+1))
	switch err = errors.Join(err, file.Sync(), file.Close()); {
	case err != nil:
		return u, err
	case u.Size > w.MaxUpload:
		return u, w.TooLarge()
	case u.Size > room:
		return u, errkind.Errorf(ErrTooLarge, "the uploads together would pass their limit of %s: delete some that you no longer need", humanize.IBytes(uint64(w.MaxStored)))
	case u.Size == 0:
		return u, invalidf("%s is empty", u.Name)
	}
	return u, w.exec(ctx, `INSERT INTO uploads (id, value) VALUES (?, ?)`, u.ID, value.JSON(u))
}

// TooLarge returns the error for a file past MaxUpload.
func (w *Workbench) TooLarge() error {
	return errkind.Errorf(ErrTooLarge, "the file is larger than the limit of %s: upload a part of it, or use the prompttune command", humanize.IBytes(uint64(w.MaxUpload)))
}

// shownName reduces what a browser calls a file to a short, printable name without folders.
func shownName(name string) string {
	const most = 120
	name = strings.ToValidUTF8(name[strings.LastIndexAny(name, `/\`)+1:], "")
	runes := slices.DeleteFunc([]rune(strings.TrimSpace(name)), func(r rune) bool { return unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) })
	if name = string(runes[max(0, len(runes)-most):]); strings.Trim(name, ".") == "" {
		return "upload"
	}
	return name
}

// Uploads returns them all, newest first.
func (w *Workbench) Uploads(ctx context.Context) ([]Upload, error) {
	return load[Upload](ctx, w, `SELECT value FROM uploads ORDER BY rowid DESC`)
}

// Upload returns the upload with an ID, or fails with [ErrNotFound].
func (w *Workbench) Upload(ctx context.Context, id string) (Upload, error) {
	found, err := load[Upload](ctx, w, `SELECT value FROM uploads WHERE id = ?`, id)
	if err == nil && len(found) == 0 {
		err = errkind.Errorf(ErrNotFound, "there is no upload %q: it may have been deleted", id)
	}
	if err != nil {
		return Upload{}, err
	}
	return found[0], nil
}

func (w *Workbench) save(ctx context.Context, u Upload) error {
	return w.exec(ctx, `UPDATE uploads SET value = ? WHERE id = ?`, value.JSON(u), u.ID)
}

// Delete removes an upload, with its labels and the files made from it. Runs keep the rows that they hold.
func (w *Workbench) Delete(ctx context.Context, u Upload) error {
	if slices.ContainsFunc(w.queue.jobs(), func(j Job) bool { return j.Upload == u.ID }) {
		return errkind.Errorf(ErrConflict, "%s is in use by a job that is queued or running: stop that first", u.Name)
	}
	w.closeDesks(u)
	if err := os.RemoveAll(w.folder(u)); err != nil { // first, since on a full disk the index needs the room
		return err
	}
	return w.exec(ctx, `DELETE FROM uploads WHERE id = ?`, u.ID)
}

// withOriginal calls use with the upload as it was sent.
func (w *Workbench) withOriginal(u Upload, use func(*os.File) error) error {
	file, err := os.Open(w.original(u))
	if err != nil {
		return err
	}
	defer file.Close()
	return use(file)
}
