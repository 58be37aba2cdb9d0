package cli

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mattn/go-shellwords"
	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/llm/ollama"
	"github.com/rogpeppe/go-internal/testscript"
)

const (
	repository = "../.."
	// standInProgram takes the place of the user's program in the docs. Package program tests the real examples.
	standInProgram = "ask-with-files"
)

var (
	codeBlock   = regexp.MustCompile("(?ms)(?:^<!-- not run: ([^\n]+) -->\n)?^```(\\w*)\n(.*?)^```$")
	commandLine = regexp.MustCompile(`(?m)^[ \t]*(?:\$ )?(?:[A-Z_]+=(?:\$\(.*\)|\S+) )*(prompttune .*)$`)
	serverFlag  = regexp.MustCompile(`^--(\w+-)?host$|^--upstream$`)
)

// TestCommandsInTheDocs runs the prompttune commands of each page in order, as a script of the kind that [TestScripts] runs.
//
// Every page starts with testdata/docs/all.txtar, and then with the file there that has its own name, if there is one.
// In that file, the lines under "# After TEXT" run after each command that holds TEXT. Three more commands are known:
//
//	logged FROM TO   write a CSV's rows as a log of requests and responses
//	caller MODEL     add a model that calls tools
//	serves ARG...    start prompttune, wait until it listens, and stop it
//
// A command must exit with 0, or with N if its comment says "exits with N". Every server that it names is replaced by
// the scripted one. A block under the line "<!-- not run: REASON -->" is only parsed.
func TestCommandsInTheDocs(t *testing.T) {
	dir := t.TempDir()
	for path, page := range readPages(t) {
		if commands := commandsToRun(t, path, page); len(commands) > 0 {
			name := strings.ReplaceAll(strings.TrimSuffix(strings.TrimPrefix(path, "docs/"), ".md"), "/", "-") + ".txtar"
			if err := os.WriteFile(filepath.Join(dir, name), []byte(pageScript(t, name, commands)), 0o600); err != nil {
				t.Fatal(err)
			}
		}
	}
	root, err := filepath.Abs(repository)
	if err != nil {
		t.Fatal(err)
	}
	params := scriptsIn(dir)
	setup := params.Setup
	params.Setup = func(env *testscript.Env) error {
		env.Setenv("REPOSITORY", root)
		return setup(env)
	}
	params.Cmds["logged"], params.Cmds["caller"], params.Cmds["serves"] = scriptCommand(2, cmdLogged), scriptCommand(1, cmdCaller), scriptCommand(1, cmdServes)
	testscript.Run(t, params)
}

// readPages returns the README and all that is under docs, by their paths in the repository.
func readPages(t *testing.T) map[string]string {
	pages, files := map[string]string{}, os.DirFS(repository)
	read := func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".md" {
			return err
		}
		text, err := fs.ReadFile(files, path)
		pages[path] = string(text)
		return err
	}
	if err := errors.Join(read("README.md", nil, nil), fs.WalkDir(files, "docs", read)); err != nil {
		t.Fatal(err)
	}
	return pages
}

// commandsToRun returns a page's commands, except those that cannot run here, which it parses.
func commandsToRun(t *testing.T, path, page string) (commands []string) {
	for _, block := range codeBlock.FindAllStringSubmatch(page, -1) {
		reason, text := block[1], block[3]
		if path == "docs/commands.md" {
			_, text, _ = strings.Cut(text, "\nExamples:\n")
			reason = "an example in the help stands alone, with no files and no earlier steps"
		}
		for _, line := range commandLine.FindAllStringSubmatch(strings.ReplaceAll(text, "\\\n", " "), -1) {
			if reason == "" {
				commands = append(commands, line[1])
			} else if err := parseCommand(line[1]); err != nil {
				t.Errorf("%s: %s: %v", path, line[1], err)
			} else {
				t.Logf("%s: only parsed (%s): %s", path, reason, line[1])
			}
		}
	}
	return commands
}

// splitCommand returns a command's arguments, the file that gets its output if one does, and its comment.
func splitCommand(command string) (args []string, output, comment string, err error) {
	command, comment, _ = strings.Cut(command, " # ")
	command, output, _ = strings.Cut(command, " > ")
	args, err = shellwords.Parse(strings.TrimPrefix(command, "prompttune "))
	return args, strings.TrimSpace(output), comment, err
}

func parseCommand(command string) error {
	args, _, _, err := splitCommand(command)
	if err != nil {
		return err
	}
	c, _ := appWithEnv(nil)
	cmd, args, err := newRoot(c).Find(args)
	if err != nil {
		return err
	}
	return cmp.Or(cmd.ParseFlags(args), cmd.ValidateFlagGroups())
}

// pageScript joins a page's commands with the preparations and the files that they need.
func pageScript(t *testing.T, name string, commands []string) string {
	var script, files string
	var afterwards []string
	for _, fixture := range []string{"all.txtar", name} {
		data, err := os.ReadFile(filepath.Join("testdata/docs", fixture))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			t.Fatal(err)
		}
		lines, ownFiles, hasFiles := strings.Cut("\n"+string(data), "\n-- ")
		if hasFiles {
			files += "-- " + ownFiles
		}
		parts := strings.Split(lines+"\n", "\n# After ")
		script, afterwards = script+parts[0]+"\n", append(afterwards, parts[1:]...)
	}
	for _, command := range commands {
		lines, err := scriptLines(command)
		if err != nil {
			t.Errorf("%s: %s: %v", name, command, err)
		}
		script += "# " + command + "\n" + lines
		for _, after := range afterwards {
			if text, lines, _ := strings.Cut(after, "\n"); strings.Contains(command, text) {
				script += lines + "\n"
			}
		}
	}
	return script + files
}

// scriptLines writes a command of the docs in testscript's language.
func scriptLines(command string) (string, error) {
	args, output, comment, err := splitCommand(command)
	if err != nil {
		return "", err
	}
	words := []string{"exec prompttune"}
	if _, code, ok := strings.Cut(comment, "exits with "); ok {
		words[0] = "exits " + code[:1] + " prompttune"
	} else if args[0] == "serve" {
		words[0] = "serves"
	}
	for i, arg := range args {
		switch flag := args[max(i-1, 0)]; {
		case serverFlag.MatchString(flag):
			words = append(words, "$OLLAMA_HOST")
		case flag == "--program":
			words = append(words, standInProgram)
		default:
			words = append(words, "'"+strings.ReplaceAll(arg, "'", "''")+"'")
		}
	}
	if output != "" {
		words = append(words, "\ncp stdout", output)
	}
	return strings.Join(words, " ") + "\n", nil
}

// askWithFiles sends facts.txt, decide.txt and its input to a model, and prints the reply.
func askWithFiles() {
	facts, factsErr := os.ReadFile("facts.txt")
	decide, decideErr := os.ReadFile("decide.txt")
	input, inputErr := io.ReadAll(os.Stdin)
	model, err := ollama.New("llama3.2", llm.Server{Host: os.Getenv("OLLAMA_HOST")})
	var reply llm.Reply
	if err = errors.Join(factsErr, decideErr, inputErr, err); err == nil {
		messages := []llm.Message{{Role: llm.RoleSystem, Content: string(facts) + string(decide)}, {Role: llm.RoleUser, Content: string(input)}}
		reply, err = model.Generate(context.Background(), llm.Request{Messages: messages})
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	fmt.Println(reply.Text)
}

func cmdCaller(ts *testscript.TestScript, args []string) error {
	serverOf(ts).Set(args[0], caller)
	return nil
}

func cmdLogged(ts *testscript.TestScript, args []string) error {
	var log []byte
	for _, row := range readCSV(ts, args[0])[1:] {
		text, _ := json.Marshal(row[0])
		log = fmt.Appendf(log, `{"request":{"model":"large","messages":[{"role":"system","content":"Name the team."},{"role":"user","content":%s}]},`+
			`"response":{"model":"large","choices":[{"message":{"role":"assistant","content":%q},"finish_reason":"stop"}]}}`+"\n", text, row[1])
	}
	return os.WriteFile(ts.MkAbs(args[1]), log, 0o600)
}

func cmdServes(ts *testscript.TestScript, args []string) error {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, "prompttune", append(slices.Clone(args), "--addr", "127.0.0.1:0")...)
	cmd.Dir, cmd.Env = ts.MkAbs("."), []string{"OLLAMA_HOST=" + ts.Getenv("OLLAMA_HOST")}
	stderr, err := cmd.StderrPipe()
	if err != nil {
		return err
	} else if err := cmd.Start(); err != nil {
		return err
	}
	listened := false
	for lines := bufio.NewScanner(stderr); lines.Scan(); {
		if ts.Logf("%s", lines.Text()); strings.HasPrefix(lines.Text(), "Serving ") {
			listened, err = true, cmd.Process.Signal(os.Interrupt)
		}
	}
	if err = errors.Join(err, cmd.Wait()); err == nil && !listened {
		return errors.New("it never listened")
	}
	return err
}

func TestLinksInTheDocs(t *testing.T) {
	pages, link := readPages(t), regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`)
	for path, page := range pages {
		for _, match := range link.FindAllStringSubmatch(codeBlock.ReplaceAllString(page, ""), -1) {
			target := filepath.ToSlash(filepath.Join(filepath.Dir(path), cmp.Or(match[1], filepath.Base(path))))
			if _, err := os.Stat(filepath.Join(repository, target)); err != nil {
				t.Errorf("%s: %v", path, err)
			} else if match[2] != "" && !slices.Contains(anchors(pages[target]), match[2]) {
				t.Errorf("%s: %s has no heading for #%s", path, target, match[2])
			}
		}
	}
}

// anchors returns the names that GitHub gives to a page's headings.
func anchors(page string) (names []string) {
	dropped := regexp.MustCompile(`[^a-z0-9 _-]`)
	for line := range strings.Lines(codeBlock.ReplaceAllString(page, "")) {
		if strings.HasPrefix(line, "#") {
			names = append(names, strings.ReplaceAll(dropped.ReplaceAllString(strings.ToLower(strings.TrimLeft(line, "# ")), ""), " ", "-"))
		}
	}
	return names
}
