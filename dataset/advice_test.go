package dataset_test

import (
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/prompttune/prompttune/dataset"
)

// withFlag sets the option that a flag and its value stand for.
func withFlag(t *testing.T, opts dataset.Options, flag string) dataset.Options {
	name, v, _ := strings.Cut(flag, " ")
	v = strings.Trim(v, `"`)
	texts := map[string]*string{
		"--task": &opts.Task, "--label-column": &opts.LabelColumn, "--reference-column": &opts.ReferenceColumn, "--positive": &opts.Positive,
		"--encoding": &opts.Encoding, "--quotes": &opts.Quotes, "--extra-cells": &opts.ExtraCells, "--separator": &opts.Separator,
	}
	lists := map[string]*[]string{"--classes": &opts.Classes, "--fields": &opts.Fields, "--content-column": &opts.ContentColumns}
	switch {
	case texts[name] != nil:
		*texts[name] = v
	case lists[name] != nil:
		*lists[name] = strings.Split(v, ",")
	case name == "--no-header":
		opts.NoHeader = true
	case name == "--header-line":
		opts.HeaderLine, _ = strconv.Atoi(v)
	case name == "--context-size":
		opts.ContextSize, _ = strconv.Atoi(v)
	default:
		t.Fatalf("no option for %s", flag)
	}
	return opts
}

// Each file earns an error or a warning that names flags. With any of them it is read, and the message is gone.
func TestAdviceWorks(t *testing.T) {
	const three = "text,label\na b,x\nc d,y\ne f,z\n"
	for _, c := range []struct {
		text, flag, message string
		advice              []string
	}{
		{three, "--task classification", "needs two labels", []string{"--task multiclass", "--classes x,y"}},
		{three, "--task sorting", "there is no task", []string{"--task multilabel"}},
		{three, "--label-column lable", "no column", []string{"--label-column label"}},
		{three, "--classes p,q", "no label in", []string{"--classes x,y"}},
		{three, "--encoding klingon", "no encoding", []string{"--encoding shift_jis"}},
		{three, "--separator comma,", "one character", []string{"--separator ,"}},
		{three, "--quotes double", "is csv or plain", []string{"--quotes plain"}},
		{three, "--extra-cells drop", "is join or ignore", []string{"--extra-cells ignore"}},
		{three, "--header-line 9", "has no header on line", []string{"--header-line 1"}},
		{three + strings.Repeat("long ", 9000) + ",x", "", "probably too long", []string{"--context-size 32768"}},
		{"text,label,team\na b,,x\nc d,,y", "", "has no row with both", []string{"--label-column team"}},
		{"text,reference,reply\na b,,one two\nc d,,six ten", "--reference-column reference", "no row", []string{"--reference-column reply"}},
		{"text,answer,team\na b,,x\nc d,,y", "", "is empty", []string{"--label-column team"}},
		{"text,label,category\na b,x,p\nc d,y,q", "", "were taken from column", []string{"--label-column category"}},
		{"text,expected\na b,{\"city\":\"Oslo\"}", "--fields town", "has the field", []string{"--fields city"}},
		{"text,who,city,seen\nBo in Oslo,Bo,Oslo,yes\nAl in Rome,Al,Rome,no", "", "seldom in the text", []string{"--fields who,city"}},
		{"text,label\na b,x\nc d,y", "--positive z", "has no label", []string{"--positive x"}},
		{three + "g,h,i", "", "has 3 cells", []string{"--extra-cells join", "--extra-cells ignore"}},
		{three + "\"g h,x", "", "never closed", []string{"--quotes plain"}},
		{three + "g h,\"one\ntwo\"", "", "runs over several lines", []string{"--task judged"}},
		{three + "\xf1\xf7\xb8\xf2,x", "", "is not UTF-8", []string{"--encoding windows-1251"}},
		{"t\x00e\x00x\x00t\x00\n\x00a\x00 \x00b\x00", "", "binary data", []string{"--encoding utf-16le"}},
		{three + `g h,"[""x"",""y""]"`, "--task multiclass", "several labels", []string{"--task multilabel"}},
		{"text,bug,fee\na b,1,0\nc d,1,1", "--task multiclass", "several labels", []string{"--task multilabel"}},
		{"text,label\na b,{\"city\":\"Oslo\",\"n\":2}", "--task multiclass", "is no label", []string{"--task extraction"}},
		{`{"text":"a b","label":[[0,1,"X"]]}`, "--task multiclass", "is no label", []string{"--task extraction"}},
		{`{"text":"ab","body":"a long one","label":[[2,6,"X"]]}`, "", "not within the text", []string{"--content-column body"}},
		{"text,label\na b,\"Austin, TX\"\nc d,\"Dallas, TX\"", "", "read as one label", []string{"--task multilabel", "--task multiclass"}},
		{"text,label\na b,0\nc d,1\ne f,-1", "", "may mean that a row has none", []string{`--classes "0,1"`}},
		{"text,label,label\na b,x,y", "", "more than one column", []string{"--label-column 2"}},
		{"text,team,mood\na b,x,sad\nc d,x,sad\ne f,y,glad", "", "each look like labels", []string{`--label-column "team"`, "--fields team,mood"}},
		{"text,p,q\na b,one,two\nc d,six,ten", "", "cannot tell which column", []string{"--label-column p", "--reference-column q", "--fields p,q"}},
		{"text,label,total\na b,x,1\nc d,y,2", "", "no use was made", []string{"--label-column total", "--fields label,total", "--content-column text,total"}},
		{"title,text,label\nOh no,a b,x\nOh dear,c d,y", "", "will not see", []string{"--content-column title,text"}},
		{"text,body,label\n,a b,x", "", "is empty", []string{"--content-column body"}},
		{"summary,label\na b,x", "", "no column of texts", []string{"--content-column summary"}},
		{"charged twice,fees\nit broke,bug\npay me,billing\nit died,bug", "", "was read as the header", []string{"--no-header"}},
		{"text,team,answer,confidence,problem\na b,x,p,,\nc d,x,q,,", "", "were not taken as answers", []string{"--label-column answer"}},
		{"text,team.responses,mood.responses\na b,[1],[2]\nc d,[3],[4]", "", "each look like labels", []string{`--label-column "team"`, "--fields team,mood"}},
	} {
		var opts dataset.Options
		if c.flag != "" {
			opts = withFlag(t, opts, c.flag)
		}
		message := regexp.MustCompile(`.*` + c.message + `.*`)
		said := func(opts dataset.Options) (string, error) {
			set, err := dataset.Read(strings.NewReader(c.text), "data", opts)
			if err != nil {
				return message.FindString(err.Error()), err
			}
			return message.FindString(strings.Join(set.Warnings, "\n")), nil
		}
		for _, flag := range c.advice {
			if before, err := said(opts); !strings.Contains(before, strings.Fields(flag)[0]) {
				t.Errorf("%q: no %q that names %s: got %q, %v", c.text, c.message, flag, before, err)
			}
			if after, err := said(withFlag(t, opts, flag)); after != "" || err != nil {
				t.Errorf("%q with %s: got %q, %v", c.text, flag, after, err)
			}
		}
	}
}
