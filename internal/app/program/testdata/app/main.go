// App is a user's program in two steps. Its argument picks a way to differ from that.
package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

type message struct {
	Role    string `json:"role"`
	Content string `json:"content"`
}

func main() {
	mode := append(os.Args, "")[1]
	input, _ := io.ReadAll(os.Stdin)
	if log, err := os.OpenFile("runs.log", os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600); err == nil {
		fmt.Fprintf(log, "%q\n", input)
	}
	read := func(name string) string {
		if mode == "folder" || mode == "no-model" {
			name = filepath.Join(os.Getenv("PROMPTTUNE_TEXTS"), name)
		}
		data, err := os.ReadFile(name)
		if err != nil {
			panic(err)
		}
		if mode == "two-lines" {
			data = bytes.Join(bytes.SplitAfter(data, []byte("\n"))[:2], nil)
		}
		return strings.TrimPrefix(string(data), "\ufeff")
	}
	_, err := os.Stat("broken")
	switch {
	case err == nil || mode == "fails-some" && bytes.Contains(input, []byte("7")):
		fmt.Fprintln(os.Stderr, "KeyError: no such parcel")
		os.Exit(3)
	case mode == "fragile" && strings.Contains(read("decide.txt"), "carefully"):
		panic("cannot fill in the template")
	case mode == "hangs-some" && bytes.Contains(input, []byte("7")):
		_ = exec.Command("app", "late").Run()
	case mode == "late":
		time.Sleep(time.Second)
		_ = os.WriteFile("outlived", nil, 0o600)
	case mode == "no-model":
		fmt.Println(map[bool]string{true: "yes", false: "no"}[strings.Contains(read("decide.txt"), "carefully") && bytes.Contains(input, []byte("is late"))])
	default:
		facts := ask(mode, message{Role: "user", Content: "Hello.\n" + strings.ReplaceAll(read("facts.txt"), "{text}", string(input))})
		fmt.Println(ask(mode, message{Role: "system", Content: read("decide.txt")}, message{Role: "user", Content: facts}))
	}
}

func ask(mode string, messages ...message) string {
	address := os.Getenv("OPENAI_BASE_URL") + "/chat/completions"
	if mode == "ollama" {
		address = os.Getenv("OLLAMA_HOST") + "/api/chat"
	}
	body, _ := json.Marshal(map[string]any{"model": cmp.Or(os.Getenv("MODEL"), "test"), "messages": messages})
	req, _ := http.NewRequest(http.MethodPost, address, bytes.NewReader(body))
	req.Header.Set("Authorization", "Bearer the-programs-own")
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		panic(err)
	}
	defer resp.Body.Close()
	got := struct {
		Message message
		Choices []struct{ Message message }
	}{}
	if _ = json.NewDecoder(resp.Body).Decode(&got); len(got.Choices) > 0 {
		return got.Choices[0].Message.Content
	}
	return cmp.Or(got.Message.Content, "no") // it hides a fault, as some programs do
}
