package prompt

import (
	"bytes"
	"encoding/json"
	"fmt"

	"github.com/prompttune/prompttune/internal/text/template"
	"github.com/prompttune/prompttune/internal/text/toolspec"
)

// newestFormat is the highest format that this release reads. A part that an older
// release would ignore, or run differently, names a new one.
const newestFormat = 4

// stored is a Prompt as JSON.
type stored struct {
	Format int `json:"format"`
	bare
}

// bare is Prompt without its methods.
type bare Prompt

// MarshalJSON writes the prompt in the lowest format that can hold it, so that
// equal prompts give equal bytes in every release.
func (p Prompt) MarshalJSON() ([]byte, error) {
	s := stored{1, bare(p)}
	for part := range p.parts() {
		s.Format = max(s.Format, part.format)
	}
	// In format 1, {{ name }} is no placeholder.
	if text, ok := template.UnescapeSpaced(p.Text, p.InputNames()); ok && s.Format == 1 {
		s.Text = text
	} else {
		s.Format = max(s.Format, 2)
	}
	var b bytes.Buffer
	enc := json.NewEncoder(&b)
	enc.SetEscapeHTML(false)
	err := enc.Encode(s)
	return bytes.TrimSpace(b.Bytes()), err
}

// UnmarshalJSON reads a stored prompt. One of a newer format is refused with [ErrNewerFormat].
func (p *Prompt) UnmarshalJSON(data []byte) error {
	var s stored
	err := json.Unmarshal(data, &s)
	if s.Format > newestFormat {
		return fmt.Errorf("%w (format %d; this one reads %d)", ErrNewerFormat, s.Format, newestFormat)
	}
	if err != nil {
		return err
	}
	for i, tool := range s.Tools { // an encoder may have escaped characters, which would change the prompt's bytes
		if tool.Parameters != nil {
			s.Tools[i].Parameters = toolspec.Compact(string(tool.Parameters))
		}
	}
	if *p = Prompt(s.bare); s.Format == 1 {
		p.Text = template.EscapeSpaced(p.Text, p.InputNames())
	}
	return nil
}
