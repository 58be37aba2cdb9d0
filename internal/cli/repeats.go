package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

func takesSeveral(flag *pflag.Flag) bool {
	_, isList := flag.Value.(interface{ GetSlice() []string })
	return isList
}

// refuseRepeats has each flag of a command and those below it fail on a second value, where it would keep only the last.
func refuseRepeats(cmd *cobra.Command) {
	wrap := func(flag *pflag.Flag) {
		if _, done := flag.Value.(*single); done || takesSeveral(flag) {
			return
		}
		if flag.Value = &(single{Value: flag.Value, name: flag.Name, given: map[string]string{}}); flag.DefValue == "0s" || flag.DefValue == "[]" {
			flag.DefValue = "" // which help takes for no default, whatever the type
		}
	}
	cmd.Flags().VisitAll(wrap)
	cmd.PersistentFlags().VisitAll(wrap)
	for _, sub := range cmd.Commands() {
		refuseRepeats(sub)
	}
}

// A single is a flag's value that may be given only once: for a map, once for each key.
type single struct {
	pflag.Value
	name  string
	given map[string]string
}

func (s *single) Set(text string) error {
	pairs := []string{"=" + text}
	if s.Type() == "stringToString" {
		pairs = strings.Split(text, ",")
	}
	for _, pair := range pairs {
		key, value, _ := strings.Cut(pair, "=")
		if first, repeated := s.given[key]; repeated && first != value {
			return usagef("--%s takes one value, and was given both %.60q and %.60q", strings.TrimSpace(s.name+" "+key), first, value)
		}
		s.given[key] = value
	}
	return s.Value.Set(text)
}

// A repeatable is a flag's value that keeps all that it is given, and is shown as a flag of the type kind.
type repeatable[T any] struct {
	values *[]T
	kind   string
	parse  func(string) (T, error)
}

func (r repeatable[T]) Type() string { return r.kind }

func (r repeatable[T]) Set(text string) error {
	value, err := r.parse(text)
	*r.values = append(*r.values, value)
	return err
}

func (r repeatable[T]) GetSlice() (texts []string) {
	for _, value := range *r.values {
		texts = append(texts, fmt.Sprint(value))
	}
	return texts
}

func (r repeatable[T]) String() string { return strings.Join(r.GetSlice(), ",") }

func parseText(text string) (string, error) { return text, nil }
