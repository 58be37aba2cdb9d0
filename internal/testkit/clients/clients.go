// Package clients finds the official client libraries that some tests drive prompttune with.
package clients

import (
	"cmp"
	"os"
	"os/exec"
	"testing"
)

// Python returns a Python that has the package openai, or skips the test.
func Python(t testing.TB) string {
	python := cmp.Or(os.Getenv("PROMPTTUNE_TEST_PYTHON"), "python3")
	if exec.CommandContext(t.Context(), python, "-c", "import importlib.util as u; assert u.find_spec('openai')").Run() != nil {
		t.Skipf(`%s lacks OpenAI's SDK: run "pip install openai", or name another Python in PROMPTTUNE_TEST_PYTHON`, python)
	}
	return python
}

// Node returns a Node.js that has a package, or skips the test.
func Node(t testing.TB, name string) string {
	if exec.CommandContext(t.Context(), "node", "-e", "require.resolve(process.argv[1])", name).Run() != nil {
		t.Skipf(`there is no Node.js with the package %s: run "npm install %[1]s", and put that node_modules in NODE_PATH`, name)
	}
	return "node"
}
