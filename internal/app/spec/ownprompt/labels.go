package ownprompt

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/internal/table/sheet"
	"github.com/prompttune/prompttune/internal/text/words"
	"github.com/prompttune/prompttune/prompt"
	"gopkg.in/yaml.v3"
)

// ReadLabels reads labels and their definitions. The file's name says whether it is
// a table, or JSON or YAML. Any other has a line for each label, as in "name: definition".
func ReadLabels(name, text string) (labels []prompt.Label, err error) {
	switch ext := strings.ToLower(filepath.Ext(name)); {
	case ext == ".csv" || ext == ".tsv":
		labels, err = labelsInTable(name, text)
	case ext == ".json" || ext == ".yaml" || ext == ".yml" || strings.HasPrefix(text, "{") || strings.HasPrefix(text, "["):
		labels, err = labelsInTree(text)
	default:
		labels = labelsInLines(text)
	}
	if err != nil {
		return nil, err
	}
	seen := map[string]bool{}
	for i, label := range labels {
		labels[i] = prompt.Label{Name: strings.TrimSpace(label.Name), Description: strings.Join(strings.Fields(label.Description), " ")}
		switch key := strings.ToLower(labels[i].Name); {
		case key == "":
			return nil, fmt.Errorf("label %d has no name", i+1)
		case seen[key]:
			return nil, fmt.Errorf("it has the label %q twice", labels[i].Name)
		default:
			seen[key] = true
		}
	}
	if len(labels) < 2 {
		return nil, errors.New(`it needs at least two labels, such as a line "name: definition" for each`)
	}
	return labels, nil
}

var (
	nameKeys       = []string{"label", "name", "class", "category", "intent"}
	definitionKeys = []string{"description", "definition", "meaning"}
	labelLine      = regexp.MustCompile(`^(?:[-*•]\s+|\d+[.)]\s+)?(.*?)(?:(?::\s|:$|：|\t| [-–—=] )\s*(.*))?$`)
)

// labelsInTable takes the names from the first column and the definitions from the second, unless a header says otherwise.
func labelsInTable(name, text string) (labels []prompt.Label, _ error) {
	among := func(keys []string) func(string) bool {
		return func(cell string) bool { return slices.Contains(keys, strings.ToLower(strings.TrimSpace(cell))) }
	}
	first, _, _ := strings.Cut(text, "\n")
	opts := sheet.Options{NoHeader: true}
	if slices.ContainsFunc(words.Split(first), among(slices.Concat(nameKeys, definitionKeys))) && len(words.Split(first)) <= 4 {
		opts = sheet.Options{HeaderLine: 1}
	}
	table, err := sheet.Read(io.NewSectionReader(strings.NewReader(text), 0, int64(len(text))), name, opts)
	if err != nil {
		return nil, err
	}
	names, definitions := max(0, slices.IndexFunc(table.Header, among(nameKeys))), slices.IndexFunc(table.Header, among(definitionKeys))
	if definitions < 0 {
		definitions = names + 1
	}
	for record, err := range table.Records() {
		if err != nil {
			return nil, err
		}
		if len(record.Cells) > len(table.Header) || opts.NoHeader && len(record.Cells) > 2 {
			return nil, fmt.Errorf("line %d has more cells than a name and a definition: put quotes around a definition that holds the separator", record.Line)
		}
		cells := append(record.Cells, "")
		labels = append(labels, prompt.Label{Name: cells[names], Description: cells[definitions]})
	}
	return labels, nil
}

// labelsInLines takes an indented line to go on with the definition before it.
func labelsInLines(text string) (labels []prompt.Label) {
	for line := range strings.Lines(text) {
		trimmed := strings.TrimSpace(line)
		switch {
		case trimmed == "" || strings.HasPrefix(trimmed, "# "):
		case len(labels) > 0 && !strings.HasPrefix(line, trimmed):
			labels[len(labels)-1].Description += " " + trimmed
		default:
			match := labelLine.FindStringSubmatch(trimmed)
			labels = append(labels, prompt.Label{Name: strings.Trim(match[1], "*`\""), Description: match[2]})
		}
	}
	return labels
}

// labelsInTree reads a mapping of names to definitions, or a list of names or of objects. JSON is YAML too.
func labelsInTree(text string) (labels []prompt.Label, _ error) {
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(text), &document); err != nil || len(document.Content) == 0 {
		return nil, fmt.Errorf("it is not valid JSON or YAML: %w", cmp.Or(err, errors.New("it holds nothing")))
	}
	node := document.Content[0]
	if node.Kind == yaml.MappingNode && len(node.Content) == 2 && node.Content[1].Kind != yaml.ScalarNode { // as in {"labels": [...]}
		node = node.Content[1]
	}
	for i := 0; i < len(node.Content); i++ {
		var label prompt.Label
		item := node.Content[i]
		if node.Kind == yaml.MappingNode {
			i++
			label.Name, item = item.Value, node.Content[i]
		}
		switch {
		case item.Kind == yaml.MappingNode && len(item.Content) == 2 && valueOf(item, slices.Concat(nameKeys, definitionKeys)) == "":
			label = prompt.Label{Name: item.Content[0].Value, Description: item.Content[1].Value}
		case item.Kind == yaml.MappingNode:
			label = prompt.Label{Name: cmp.Or(label.Name, valueOf(item, nameKeys)), Description: valueOf(item, definitionKeys)}
		case item.Kind != yaml.ScalarNode:
			return nil, fmt.Errorf("line %d has a list where a label or its definition belongs", item.Line)
		case node.Kind != yaml.MappingNode:
			label.Name = item.Value
		case item.Tag != "!!null":
			label.Description = item.Value
		}
		labels = append(labels, label)
	}
	return labels, nil
}

// valueOf returns the text under the first of some keys that a mapping has.
func valueOf(mapping *yaml.Node, keys []string) string {
	for _, key := range keys {
		for i := 0; i < len(mapping.Content); i += 2 {
			if strings.EqualFold(mapping.Content[i].Value, key) && mapping.Content[i+1].Tag != "!!null" {
				return mapping.Content[i+1].Value
			}
		}
	}
	return ""
}

// sameLabel ignores case, and whether words are joined by spaces or underscores.
func sameLabel(a, b string) bool {
	return strings.EqualFold(strings.ReplaceAll(a, "_", " "), strings.ReplaceAll(b, "_", " "))
}

// ForData spells p's labels as the data do, and checks that its own format allows
// them all. If the labels are defined, it warns of those that only one side has.
func ForData(p prompt.Prompt, labels []string, defined bool) (_ prompt.Prompt, warnings []string, err error) {
	if defined && len(labels) == 0 {
		return p, nil, errors.New("--labels-file gives labels, but the data's answers are not labels")
	}
	if p, err = forLabels(p, labels); err != nil || !defined {
		return p, nil, err
	}
	var unused []string
	p.Labels = slices.Clone(p.Labels)
	for i, label := range p.Labels {
		if at := slices.IndexFunc(labels, func(name string) bool { return sameLabel(name, label.Name) }); at >= 0 {
			p.Labels[i].Name = labels[at]
		} else {
			unused = append(unused, label.Name)
		}
	}
	if len(unused) == len(p.Labels) {
		return p, nil, fmt.Errorf("none of the labels in --labels-file, such as %q, is one of the data's, such as %q", unused[0], labels[0])
	}
	if len(unused) > 0 {
		warnings = append(warnings, "no row has these labels of --labels-file, so they are left out: "+strings.Join(unused, ", "))
	}
	if missing := slices.DeleteFunc(slices.Clone(labels), func(name string) bool { return slices.Contains(p.LabelNames(), name) }); len(missing) > 0 {
		warnings = append(warnings, "these labels of the data are not in --labels-file, so they have no definition: "+strings.Join(missing, ", "))
	}
	return p, warnings, nil
}
