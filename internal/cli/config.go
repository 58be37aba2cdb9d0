package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"gopkg.in/yaml.v3"
)

// withTaskFile gives a job's command --config: a YAML file that holds its flags and its arguments, by their names.
func withTaskFile(c *console, cmd *cobra.Command) *cobra.Command {
	var path string
	inGroup(cmd, groupGeneral, func(flags *pflag.FlagSet) {
		flags.StringVar(&path, "config", "", "YAML `file` whose keys are the flags' names, with paths relative to it; a flag wins")
	})
	var completed []string
	check, run := cmd.Args, cmd.RunE
	cmd.Args = func(cmd *cobra.Command, args []string) (err error) {
		if completed = args; path != "" {
			if completed, err = readTaskFile(cmd.Context(), c, cmd, path, args); err != nil {
				return err
			}
		}
		return check(cmd, completed)
	}
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return run(cmd, completed) }
	return cmd
}

// argumentsOf returns the keys of a command's arguments: "ref" and "data" for "eval REF DATA".
func argumentsOf(cmd *cobra.Command) []string {
	return strings.Fields(strings.ToLower(strings.NewReplacer("[", "", "]", "").Replace(cmd.Use)))[1:]
}

func takesKey(cmd *cobra.Command, key string) bool {
	return cmd.Flag("config") != nil && !slices.Contains([]string{"config", "help", "help-all"}, key) && (cmd.Flag(key) != nil || slices.Contains(argumentsOf(cmd), key))
}

// readTaskFile sets the flags that the command line left out, and returns the arguments with those that it left out.
// One file can serve several commands, so a key that only another takes is passed over.
func readTaskFile(ctx context.Context, c *console, cmd *cobra.Command, path string, args []string) ([]string, error) {
	var text string
	if err := readRawText(ctx, c, "--config", path, &text); err != nil {
		return nil, err
	}
	keys, err := keysOf(text)
	if err != nil {
		return nil, fmt.Errorf("%s is not a YAML file of keys and values: %w", path, err)
	}
	if test, ok := keys["test"]; ok && (cmd.Name() == "eval" || cmd.Name() == "edit") { // the job's data are what it was tuned on
		keys["data"] = test
		delete(keys, "test")
	}
	typed := map[string]bool{}
	cmd.Flags().Visit(func(f *pflag.Flag) { typed[f.Name] = true })
	arguments, passedOver := map[string]string{}, []string{}
	names, unused := argumentsWith(cmd, keys, len(args))
	for _, key := range slices.SortedFunc(maps.Keys(keys), func(a, b string) int { return cmp.Compare(keys[a].Line, keys[b].Line) }) {
		flag, node := cmd.Flag(key), keys[key]
		values, err := valuesOf(&node, filepath.Dir(path), key == "data" || flag != nil && namesFile(flag))
		switch {
		case !slices.ContainsFunc(cmd.Root().Commands(), func(other *cobra.Command) bool { return takesKey(other, key) }):
			err = fmt.Errorf("no command has a flag --%s", key)
		case !takesKey(cmd, key) || slices.Contains(unused, key):
			passedOver, err = append(passedOver, key), nil
		case err != nil:
		case flag == nil && len(values) == 1:
			arguments[key] = values[0]
		case flag == nil || len(values) > 1 && !takesSeveral(flag):
			err = fmt.Errorf("%s takes one value, not a list", key)
		case !overridden(flag, typed):
			err = setFlag(cmd, flag, values, node.Kind == yaml.SequenceNode)
			if key == "scorer" || key == "program" || key == "mcp" { // their commands may name files too
				c.dir, _ = filepath.Abs(filepath.Dir(path))
			}
		}
		if err != nil {
			return nil, fmt.Errorf("%s, line %d: %w", path, node.Line, err)
		}
	}
	if len(passedOver) > 0 {
		c.remarkf("note: %s does not use these keys of %s: %s", cmd.Name(), path, strings.Join(passedOver, ", "))
	}
	for i, key := range names {
		if value, ok := arguments[key]; ok && i == len(args) {
			args = append(args, value)
		}
	}
	if len(args) < len(names) && (cmd.Name() == "eval" || slices.Contains(strings.Fields(cmd.Use), strings.ToUpper(names[len(args)]))) {
		return nil, fmt.Errorf("%s has no key %s: add it, or give it as an argument, as in: %s", path, names[len(args)], cmd.Use)
	}
	return args, nil
}

// argumentsWith returns the arguments that a command takes with a task file, and the keys that it then has no use for.
// A job's prompt file is what eval scores, unless a version is named.
func argumentsWith(cmd *cobra.Command, keys map[string]yaml.Node, given int) (names, unused []string) {
	has := func(key string) bool { _, ok := keys[key]; return ok }
	switch {
	case cmd.Name() == "edit":
		return argumentsOf(cmd), []string{"prompt", "prompt-file"}
	case cmd.Name() != "eval":
		return argumentsOf(cmd), nil
	case givesOwnPrompt(cmd) != "" || slices.ContainsFunc(ownPromptFlags, has) && !has("ref") && (given == 0 || given == 1 && !has("data")):
		return []string{"data"}, []string{"ref"}
	}
	return argumentsOf(cmd), slices.Concat(ownPromptFlags, []string{"schema", "answer-field", "labels-file"})
}

// keysOf returns the keys of a YAML text, which must all be in one document.
func keysOf(text string) (keys map[string]yaml.Node, err error) {
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		var document map[string]yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			return keys, nil
		case err != nil:
			return nil, err
		case len(keys) == 0:
			keys = document
		case len(document) > 0:
			return nil, errors.New("a line of --- parts it into several documents: take that line out")
		}
	}
}

// valuesOf returns a key's value or values as they are written, so that 007 and no stay texts. Paths are taken from dir.
func valuesOf(node *yaml.Node, dir string, paths bool) (values []string, err error) {
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	items := []*yaml.Node{node}
	if node.Kind == yaml.SequenceNode {
		items = node.Content
	}
	for _, item := range items {
		switch {
		case item.Kind == yaml.MappingNode:
			return nil, errors.New("the value must be a text, a number or a list of those: put quotes around a text that holds a colon or starts with a brace")
		case item.Kind != yaml.ScalarNode || item.Value == "" && item.Style == 0:
			return nil, errors.New("a value is missing: put quotes around a text that starts with #")
		case item.Style == 0 && item.LineComment != "" && strings.Contains(item.Value, " "):
			return nil, fmt.Errorf("the text would end before %.30q, which YAML takes for a comment: put quotes around the text", item.LineComment)
		case paths && item.Value != "-" && !filepath.IsAbs(item.Value):
			values = append(values, filepath.Join(dir, item.Value))
		default:
			values = append(values, item.Value)
		}
	}
	if len(values) == 0 {
		return nil, errors.New("the list is empty")
	}
	return values, nil
}

func namesFile(flag *pflag.Flag) bool {
	kind, _ := pflag.UnquoteUsage(flag)
	return kind == "file"
}

// overridden reports whether the command line has the flag, or one that cannot go with it.
func overridden(flag *pflag.Flag, typed map[string]bool) bool {
	rivals := strings.Fields(strings.Join(flag.Annotations["cobra_annotation_mutually_exclusive"], " "))
	return slices.ContainsFunc(append(rivals, flag.Name), func(name string) bool { return typed[name] })
}

func setFlag(cmd *cobra.Command, flag *pflag.Flag, values []string, listed bool) error {
	if list, ok := flag.Value.(pflag.SliceValue); ok && listed { // the items of a list may hold commas
		flag.Changed = true
		return list.Replace(values)
	}
	for _, value := range values {
		if on, ok := map[string]string{"yes": "true", "on": "true", "no": "false", "off": "false"}[strings.ToLower(value)]; ok && flag.Value.Type() == "bool" {
			value = on
		}
		if err := cmd.Flags().Set(flag.Name, value); err != nil {
			return err
		}
	}
	return nil
}
