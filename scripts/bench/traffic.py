"""Records a set's training rows as an app's traffic, tunes on the log, and routes its test rows.

The upstream is a stand-in for a large model: it answers each text with the set's own label.
"""

import http.client
import json
import subprocess
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager

from . import BenchError, sets
from .job import Job, Result
from .proxy import listen

Ask = Callable[[str], tuple[bool, str]]
"""Sends a text as the app would. Returns whether it was answered locally, and the answer."""


def run(job: Job) -> Result:
    train, test = sets.read(job.train), sets.read(job.test)
    labels = {row.text: row.answer for row in (*train, *test)}
    system = f"Classify the message. Reply with one of: {', '.join(sorted(set(labels.values())))}."

    def replay(_: str, body: bytes | None) -> tuple[int, bytes]:
        message = {"role": "assistant", "content": labels[json.loads(body or b"")["messages"][-1]["content"]]}
        choice = {"index": 0, "finish_reason": "stop", "message": message}
        return 200, json.dumps({"object": "chat.completion", "model": "large", "choices": [choice]}).encode()

    with listen(replay) as upstream:
        with serving(job, system, "--upstream", f"{upstream.url}/v1", "--record", "traffic") as ask:
            for row in train:
                ask(row.text)
        tuned = job.tune(str(next((job.folder / "traffic").glob("*.jsonl"))), "--tag", "production")
        route = ["--upstream", f"{upstream.url}/v1", "--route", "bench@production", "--route-timeout", "60s"]
        with serving(job, system, *route) as ask:
            wrong = [answer != row.answer for row in test for local, answer in [ask(row.text)] if local]
    calls = tuned["steps"][-1]["usage"]["calls"]
    return {
        "rows": len(test),
        "local": len(wrong) / len(test),
        "wrong": sum(wrong) / max(1, len(wrong)),
        "calls": calls,
    }


@contextmanager
def serving(job: Job, system: str, *flags: str) -> Iterator[Ask]:
    command = [str(job.program), "serve", "--json", "--addr", "127.0.0.1:0", "--host", job.server.url, *flags]
    with subprocess.Popen(
        [*command, "--catalog", "prompts.db"], cwd=job.folder, stdout=subprocess.PIPE, text=True
    ) as serve:
        try:
            started = ""
            while not started.rstrip().endswith("}"):
                if not serve.stdout or not (line := serve.stdout.readline()):
                    raise BenchError("prompttune serve did not start")
                started += line
            with closing(http.client.HTTPConnection(json.loads(started)["url"].split("/")[2])) as app:

                def ask(text: str) -> tuple[bool, str]:
                    messages = [{"role": "system", "content": system}, {"role": "user", "content": text}]
                    request = json.dumps({"model": "large", "messages": messages})
                    app.request("POST", "/v1/chat/completions", request, {"Content-Type": "application/json"})
                    reply = app.getresponse()
                    answer = json.load(reply)["choices"][0]["message"]["content"]
                    return reply.getheader("X-Prompttune-Stage") != "upstream", answer

                yield ask
        finally:
            serve.terminate()
