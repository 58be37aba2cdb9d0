package textfile

import (
	"bufio"
	"errors"
	"io"
	"math"
	"slices"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode/utf32"
	"golang.org/x/text/transform"
)

// An Edit replaces the bytes from Start up to End of what [File.Reader] gives.
type Edit struct {
	Start, End int
	Text       string
}

// Splice writes the file with edits, which are in order and do not overlap. All other bytes stay as they are.
// If the file's encoding lacks a character of the edits, all of it is written in UTF-8, with a byte order mark.
func (f File) Splice(w io.Writer, edits []Edit) error {
	encoder := f.encoder()
	src := cursor{bufio.NewReader(io.NewSectionReader(f.src, 0, f.src.Size())), f.decoder(), make([]byte, 4096)}
	if slices.ContainsFunc(edits, func(e Edit) bool { _, err := encoder.String(e.Text); return err != nil }) {
		src.r, src.decoder, encoder = bufio.NewReader(f.Reader()), transform.Nop, encoding.Nop.NewEncoder()
		if _, err := io.WriteString(w, "\ufeff"); err != nil {
			return err
		}
	}
	at := 0
	for _, e := range edits {
		text, _ := encoder.Bytes([]byte(e.Text)) // it was tried above
		if err := errors.Join(src.copy(w, e.Start-at), src.copy(io.Discard, e.End-e.Start)); err != nil {
			return err
		}
		if _, err := w.Write(text); err != nil {
			return err
		}
		at = e.End
	}
	return src.copy(w, math.MaxInt)
}

// encoder writes no byte order mark, and fails on a character that the encoding lacks.
func (f File) encoder() *encoding.Encoder {
	if enc, err := htmlindex.Get(f.Encoding); err == nil {
		return enc.NewEncoder()
	}
	order, mark := utf32.LittleEndian, make([]byte, 4)
	if _, _ = f.src.ReadAt(mark, 0); string(mark) == "\x00\x00\xfe\xff" {
		order = utf32.BigEndian
	}
	return utf32.UTF32(order, utf32.IgnoreBOM).NewEncoder()
}

// A cursor moves through a file's own bytes by lengths of its decoded text.
type cursor struct {
	r       *bufio.Reader
	decoder transform.Transformer
	decoded []byte
}

// copy writes the bytes behind the next n bytes of text, or behind all that is left.
func (c cursor) copy(w io.Writer, n int) error {
	for {
		raw, err := c.r.Peek(min(n, 1000)*4 + 8)
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		made, used, _ := c.decoder.Transform(c.decoded[:min(n, len(c.decoded))], raw, err != nil) // it stops where either ends
		if _, err := w.Write(raw[:used]); err != nil {
			return err
		}
		_, _ = c.r.Discard(used) // they were peeked at
		if n -= made; n == 0 || used == 0 {
			return nil
		}
	}
}
