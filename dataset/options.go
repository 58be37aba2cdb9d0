package dataset

import (
	"cmp"
	"slices"

	"github.com/prompttune/prompttune/internal/table/columns"
	"github.com/prompttune/prompttune/internal/table/sheet"
	"github.com/prompttune/prompttune/internal/text/traffic"
	"github.com/prompttune/prompttune/llm"
)

// ErrData is matched by every error that a file or the options for reading it
// are to blame for. The message names the command-line flag that settles the
// matter, and [Options] has a field of the same name.
var ErrData = sheet.ErrData

// The tasks.
const (
	Classification = "classification" // one of two labels
	Multiclass     = "multiclass"     // one of several labels
	Graded         = "graded"         // one of some ordered grades, or a number
	Multilabel     = "multilabel"     // any number of labels
	Extraction     = "extraction"     // values for fields
	Tools          = "tools"          // calls to tools, or none
	Judged         = "judged"         // free text, with or without a reference
)

// A Shape is what rows ask of a prompt.
type Shape struct {
	Task string `json:"task"`
	// Inputs holds the keys of [Row.Input].
	Inputs []string `json:"inputs"`
	// Labels are sorted, unless they were given. Positive is one of two.
	Labels   []string `json:"labels,omitempty"`
	Positive string   `json:"positive,omitempty"`
	Fields   []string `json:"fields,omitempty"`
	// Continuous reports that the labels of a [Graded] task are only steps, and any number between them is a grade too.
	Continuous bool `json:"continuous,omitempty"`
	// Types holds each field's type, written as a prompt's field has it: text, number, ["date"] and so on.
	Types map[string]string `json:"types,omitempty"`
	// Traffic is set for an app's log: it is what the requests, and the replies, have in common.
	Traffic *traffic.Form `json:"traffic,omitempty"`
	Tools   []llm.Tool    `json:"tools,omitempty"`
}

// Options override what is otherwise worked out from the file. The zero value
// works. A column is given by its name, in any case and spacing, by its number from 1, or
// by a path into its JSON, such as response.choices.0.message.content.
type Options struct {
	Task string `json:"task,omitempty"`
	// ContentColumns are the inputs.
	ContentColumns  []string `json:"content_columns,omitempty"`
	LabelColumn     string   `json:"label_column,omitempty"`
	ReferenceColumn string   `json:"reference_column,omitempty"`
	// CommentColumn is where people say why they gave an answer. For [Graded], a column such as "comment" is found by its name.
	CommentColumn string `json:"comment_column,omitempty"`
	// Classes are the labels, or the grades from the lowest. Rows with any other are left out, with a warning;
	// a row with several labels loses only that one.
	Classes []string `json:"classes,omitempty"`
	// Fields are the columns, or the members of a column's objects, to extract.
	Fields   []string `json:"fields,omitempty"`
	Positive string   `json:"positive,omitempty"`
	// Tools are those that the rows' answers call. The default is those that the rows list.
	Tools []llm.Tool `json:"-"`

	// KeepOthers fills [Row.Others].
	KeepOthers bool `json:"keep_others,omitempty"`

	// Template is the text of the prompt that the rows are for. Columns that it has
	// placeholders for are the inputs, under those names.
	Template string `json:"-"`
	// Like is the shape of the prompt or the training set that the rows are for.
	// They take its task, its inputs, its fields and its spelling of labels.
	// With no task, its labels only help to find the column that holds them.
	Like Shape `json:"-"`
	// UsualColumns held the inputs of Like before. They are taken if the file has them all, and ContentColumns is empty.
	UsualColumns []string `json:"-"`
	// Taught, if set, fills the gaps that [FindGaps] finds.
	Taught *Taught `json:"-"`
	// ContextSize is the number of tokens beyond which a row earns a warning. The default is 4096.
	ContextSize int `json:"-"`

	// Sheet names a workbook's sheet.
	Sheet string `json:"sheet,omitempty"`
	// Separator is one character, "tab", or "none" for a single column.
	Separator string `json:"separator,omitempty"`
	// Encoding is a name such as "windows-1251" or "shift_jis".
	Encoding string `json:"encoding,omitempty"`
	// Quotes is "csv", or "plain" if quotes are ordinary text.
	Quotes string `json:"quotes,omitempty"`
	// HeaderLine is the header's line, counted from 1.
	HeaderLine int  `json:"header_line,omitempty"`
	NoHeader   bool `json:"no_header,omitempty"`
	// ExtraCells says what to do with a row that has more cells than the header:
	// "join" them to its text, or "ignore" them.
	ExtraCells string `json:"extra_cells,omitempty"`
}

var kinds = map[string]columns.Kind{
	"": columns.Unknown, Classification: columns.Labels, Multiclass: columns.Labels, Graded: columns.Labels, Multilabel: columns.Labels, Extraction: columns.Objects, Judged: columns.Texts, Tools: columns.Texts,
}

// resolve fills in what the options imply, and checks that they agree.
func (o Options) resolve() (Options, columns.Request, error) {
	if o.Task = cmp.Or(o.Task, o.Like.Task); len(o.Tools) > 0 {
		if o.Task = cmp.Or(o.Task, Tools); o.Task != Tools {
			return o, columns.Request{}, sheet.Errorf("--tools is for calls to tools, and the task is %s: leave one of them out", o.Task)
		}
	}
	if len(o.Fields) == 0 {
		o.Fields = o.Like.Fields
	}
	kind, ok := kinds[o.Task]
	if !ok {
		return o, columns.Request{}, sheet.Errorf("there is no task %q: give --task classification, multiclass, graded, multilabel, extraction, tools or judged", o.Task)
	}
	if len(o.Fields) > 0 {
		if kind = cmp.Or(kind, columns.Objects); kind != columns.Objects {
			return o, columns.Request{}, sheet.Errorf("--fields is for extraction, and the task is %s: leave one of them out", o.Task)
		}
	}
	if len(o.Classes) > 0 || o.Positive != "" {
		if kind = cmp.Or(kind, columns.Labels); kind != columns.Labels {
			return o, columns.Request{}, sheet.Errorf("--classes and --positive are for labels, and the task is %s: leave them out", cmp.Or(o.Task, Extraction))
		}
	}
	labels := slices.Concat(o.Like.Labels, o.Classes)
	if o.Like.Task == "" {
		o.Like.Labels = nil
	}
	return o, columns.Request{
		Content: o.ContentColumns, Label: o.LabelColumn, Reference: o.ReferenceColumn, Fields: o.Fields,
		Inputs: o.Like.Inputs, Usual: o.UsualColumns, Labels: labels, Template: o.Template, Kind: kind, Several: o.Task == Multilabel,
		Graded: o.Task == Graded, Comment: o.CommentColumn, Calls: o.Task == Tools, Tools: o.tools(), Traffic: o.Like.Traffic,
	}, nil
}
