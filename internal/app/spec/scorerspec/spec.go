// Package scorerspec reads the scorers that a command line names.
//
// A spec is NAME[=WEIGHT][:ARGUMENT]. Commas separate specs, up to the first
// colon: all that follows it is the argument.
package scorerspec

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/mattn/go-shellwords"
	"github.com/prompttune/prompttune/scorer"
)

// The names of the scorers that callers treat specially.
const (
	Judge   = "judge"
	Command = "command"
	TokenF1 = "token-f1"
)

// Separator stands between the specs in the name of a score that has several.
const Separator = " + "

// A Spec is one scorer, with its share of the score.
type Spec struct {
	Name, Argument string
	Weight         float64
	// Scorer is nil for [Judge] and [Command], which the caller sets up.
	Scorer scorer.Scorer
	// Argv is the program and arguments of a [Command].
	Argv []string
}

// A kind is a scorer that can be named.
type kind struct {
	example   string // of its argument, or "" if it takes none
	reference bool   // whether it compares with a reference
	build     func(*Spec) error
}

var kinds = map[string]kind{
	"exact":            {reference: true, build: fixed(scorer.ExactMatch())},
	TokenF1:            {reference: true, build: fixed(scorer.TokenF1())},
	"rouge-l":          {reference: true, build: fixed(scorer.RougeL())},
	"chrf":             {reference: true, build: fixed(scorer.ChrF())},
	"json":             {build: fixed(scorer.ValidJSON())},
	"pattern":          {example: `^\d+$`, build: pattern},
	"max-words":        {example: "50", build: limit(scorer.MaxWords)},
	"max-chars":        {example: "280", build: limit(scorer.MaxChars)},
	"checklist":        {example: "polite=please,thank;price=cost,$", build: checklist},
	"prompt-checklist": {example: "tone=friendly,warm;length=short,brief", build: promptChecklist},
	Judge:              {build: fixed(nil)},
	Command:            {example: "python3 score.py", build: command},
}

// aliases maps other usual spellings, without their hyphens, to names.
var aliases = map[string]string{
	"exactmatch": "exact", "f1": TokenF1, "tokenf1": TokenF1, "rouge": "rouge-l", "rougel": "rouge-l",
	"validjson": "json", "regex": "pattern", "llm": Judge,
}

// Names returns the scorers' names, sorted.
func Names() []string { return slices.Sorted(maps.Keys(kinds)) }

// Parse reads specs. Its errors are [scorer.ErrSettings].
func Parse(texts []string) ([]Spec, error) {
	var specs []Spec
	for _, text := range texts {
		list, argument, _ := strings.Cut(text, ":")
		heads := strings.Split(list, ",")
		arguments := append(make([]string, len(heads)-1), argument)
		for i, head := range heads {
			spec, err := parse(head, arguments[i])
			if err != nil {
				return nil, fmt.Errorf("%w with %q: %w", scorer.ErrSettings, text, err)
			}
			specs = append(specs, spec)
		}
	}
	return specs, nil
}

func parse(head, argument string) (Spec, error) {
	name, weight, weighted := strings.Cut(head, "=")
	name = strings.ReplaceAll(strings.ToLower(strings.TrimSpace(name)), "_", "-")
	if usual, ok := aliases[strings.ReplaceAll(name, "-", "")]; ok {
		name = usual
	}
	spec := Spec{Name: name, Argument: argument, Weight: 1}
	kind, known := kinds[name]
	switch {
	case !known:
		return spec, fmt.Errorf("there is no scorer %q; choose from %s", name, strings.Join(Names(), ", "))
	case kind.example == "" && argument != "":
		return spec, fmt.Errorf("%s takes no argument; a weight is written %s=2", name, name)
	case kind.example != "" && strings.TrimSpace(argument) == "":
		return spec, fmt.Errorf("%s needs an argument, as in '%s:%s'", name, name, kind.example)
	}
	if weighted {
		var err error
		if spec.Weight, err = strconv.ParseFloat(strings.TrimSpace(weight), 64); err != nil || !(spec.Weight > 0) || math.IsInf(spec.Weight, 0) {
			return spec, fmt.Errorf("the weight %q is not a number above 0", weight)
		}
	}
	err := kind.build(&spec)
	return spec, err
}

// NeedsReference reports whether the scorer compares outputs with references.
func (s Spec) NeedsReference() bool { return kinds[s.Name].reference }

// String returns the spec in the form that [Parse] reads.
func (s Spec) String() string {
	text := s.Name
	if s.Weight != 1 {
		text += fmt.Sprintf("=%g", s.Weight)
	}
	if s.Argument != "" {
		text += ":" + s.Argument
	}
	return text
}

func fixed(s scorer.Scorer) func(*Spec) error {
	return func(spec *Spec) error { spec.Scorer = s; return nil }
}

func pattern(spec *Spec) error {
	re, err := regexp.Compile(spec.Argument)
	spec.Scorer = scorer.Pattern(re)
	return err
}

func limit(of func(int) scorer.Scorer) func(*Spec) error {
	return func(spec *Spec) error {
		n, err := strconv.Atoi(strings.TrimSpace(spec.Argument))
		if err != nil || n < 1 {
			return fmt.Errorf("the limit %q is not a whole number above 0", spec.Argument)
		}
		spec.Scorer = of(n)
		return nil
	}
}

func checklist(spec *Spec) error {
	var qualities []scorer.Quality
	for _, item := range split(spec.Argument, ";") {
		name, keywords, named := strings.Cut(item, "=")
		quality := scorer.Quality{Name: strings.TrimSpace(name), Keywords: split(keywords, ",")}
		switch {
		case !named:
			for _, keyword := range split(item, ",") {
				qualities = append(qualities, scorer.Quality{Name: keyword})
			}
		case quality.Name == "" || len(quality.Keywords) == 0:
			return fmt.Errorf("write the quality %q as NAME=KEYWORD,KEYWORD", item)
		default:
			qualities = append(qualities, quality)
		}
	}
	if len(qualities) == 0 {
		return errors.New("the checklist names no quality")
	}
	spec.Scorer = scorer.Checklist(qualities...)
	return nil
}

func promptChecklist(spec *Spec) error {
	err := checklist(spec)
	spec.Scorer = scorer.OnPrompt(spec.Scorer)
	return err
}

func command(spec *Spec) (err error) {
	spec.Argv, err = SplitCommand(spec.Argument)
	return err
}

// SplitCommand splits a command line into words by a shell's quoting rules. It
// expands nothing, and refuses what only a shell could run.
func SplitCommand(line string) ([]string, error) {
	if runtime.GOOS == "windows" {
		line = strings.ReplaceAll(line, `\`, `\\`) // a separator of paths there, and no escape
	}
	var parser shellwords.Parser
	argv, err := parser.Parse(line)
	switch {
	case err != nil:
		return nil, errors.New("the command has an unclosed quote, or a bracket outside quotes")
	case parser.Position >= 0:
		return nil, errors.New("the command runs without a shell, so put any of ; & | < > in quotes, or in a script")
	case len(argv) == 0:
		return nil, errors.New("the command is empty")
	}
	return argv, nil
}

// split returns the trimmed parts of s that are not empty.
func split(s, separator string) []string {
	var parts []string
	for part := range strings.SplitSeq(s, separator) {
		if part = strings.TrimSpace(part); part != "" {
			parts = append(parts, part)
		}
	}
	return parts
}
