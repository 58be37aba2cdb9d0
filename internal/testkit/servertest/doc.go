// Package servertest holds the contract that every kind of model server must meet,
// the tests that need a real one, and the benchmarks of throughput.
//
// TestContract replays traffic recorded from Ollama and llama-server, and scripts the other kinds. To record anew:
//
//	go test ./internal/testkit/servertest -run Contract/recorded/ollama-0.24-granite -record localhost:11434
//
// The tests named Real need an Ollama at OLLAMA_HOST. Those that start servers of their own also need ollama,
// llama-server or haproxy on the PATH, and read the model from OLLAMA_MODELS or Ollama's usual folder.
//
//	PROMPTTUNE_TEST_MODEL=smollm2:135m go test -v -run Real ./internal/testkit/servertest
//
// Run a benchmark with -run '^$' -benchtime 1x -bench NAME. It writes the reply cache as a run does.
//
//	Slots        1, 16 and 64 slots at 100 ms a call
//	Instant      against DSPy's Evaluate, in the Python that PROMPTTUNE_DSPY_PYTHON names
//	Concurrency  1, 2 and 4 requests in flight to PROMPTTUNE_TEST_MODEL
//	LabelCost    the time of a label on that model, calibrated or held to a schema; use -benchtime 9x, and -openai ADDRESS for llama-server
package servertest
