package prompt

import (
	"crypto/sha256"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/internal/text/value"
)

// A part is one optional thing that a prompt can hold. All that this package does
// with such a thing goes through its entry in allParts.
type part struct {
	in func(Prompt) bool
	// remove is needed unless all media can carry the part.
	remove func(*Prompt)
	// check, if set, says how the part contradicts the rest of the prompt.
	check func(Prompt) error
	// wrap, if set, changes how the model is asked or read. It returns the
	// protocol as it is where the part has no meaning for the prompt's shape.
	wrap func(Prompt, protocol) protocol
	// lines, if set, describes the part.
	lines func(Prompt) []Part
	// format is the lowest stored format that can hold the part, if that is above 1.
	format int

	// media can carry the part, and loss names it for the others.
	media []Medium
	loss  string
	// A part that fitsReplies is lost along with one that altersReplies.
	altersReplies, fitsReplies bool
}

// allParts is in the order in which parts wrap a protocol, and are described.
var allParts = []*part{&programPart, &trafficPart, &multilabelPart, &toolsPart, &conversationsPart, &stagesPart, &digestsPart, &scopePart, &poolVectorsPart, &retrievalPart, &cutPart, &typesPart, &verbatimPart, &figuresPart, &spansPart, &calibrationPart, &perFieldPart, &minOverlapPart, &turnsPart, &ownFormatPart, &gradesPart, &gradeFitPart, &reasonPart}

func (p Prompt) parts() iter.Seq[*part] {
	return func(yield func(*part) bool) {
		for _, part := range allParts {
			if part.in(p) && !yield(part) {
				return
			}
		}
	}
}

// A Part is one thing that a prompt holds, in words.
type Part struct{ Name, Value string }

// Parts lists what the prompt holds beside its text and examples. Prompts that
// differ in such a thing give different lists. The wording may change between releases.
func (p Prompt) Parts() []Part {
	lines := []Part{{"inputs", strings.Join(p.InputNames(), ", ")}, {"labels", strings.Join(p.LabelNames(), ", ")}, {"positive label", p.Positive}}
	for _, label := range p.Labels {
		lines = append(lines, Part{"label " + label.Name, label.Description})
	}
	lines = append(lines, Part{"fields", strings.Join(p.FieldNames(), ", ")})
	for _, field := range p.Fields {
		lines = append(lines, Part{"field " + field.Name, field.describe()})
	}
	if p.Enforce {
		lines = append(lines, Part{"answer format", "enforced"})
	}
	for part := range p.parts() {
		if part.lines != nil {
			lines = append(lines, part.lines(p)...)
		}
	}
	option := func(name string, v any) {
		if text := fmt.Sprint(v); text != "0" {
			lines = append(lines, Part{name, text})
		}
	}
	option("temperature", p.Options.Temperature)
	option("reply tokens", p.Options.ReplyTokens)
	option("context size", p.Options.ContextSize)
	return slices.DeleteFunc(lines, func(line Part) bool { return line.Value == "" })
}

// fingerprint ends the description of fitted weights, to tell one fit from another.
func fingerprint(weights any) string {
	return fmt.Sprintf(" (fit %.3x)", sha256.Sum256([]byte(value.JSON(weights))))
}

// A Medium is a form in which a prompt is used without this package.
type Medium string

// The media.
const (
	// AsText is one request, the same for every input, whose reply is the answer.
	AsText Medium = "text"
	// AsRequests is requests that are the same for every input, and the data to read their replies with.
	AsRequests Medium = "requests"
	// AsConversation is the messages of one request, rendered for an input.
	AsConversation Medium = "conversation"
	// AsSummary is the prompt for a reader, without its bulky fitted parts.
	AsSummary Medium = "summary"
)

var everyMedium = []Medium{AsText, AsRequests, AsConversation, AsSummary}

// Portable returns the prompt without the parts that a medium cannot carry, and
// names each of those. If any is lost, the result may answer differently.
func (p Prompt) Portable(to Medium) (portable Prompt, lost []string) {
	portable, altered := p, false
	for part := range p.parts() {
		if !slices.Contains(part.media, to) || altered && part.fitsReplies {
			part.remove(&portable)
			lost, altered = append(lost, part.loss), altered || part.altersReplies
		}
	}
	return portable, lost
}
