"""The proxy's counting against a scripted server, and the tables."""

import json
import unittest
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from . import report, sets
from .cells import Cell
from .proxy import CHAT, Proxy, listen


class BenchTest(unittest.TestCase):
    def setUp(self):
        self.folder, self.asked, self.digest = Path(self.enterContext(TemporaryDirectory())), [], "one"
        self.upstream = self.enterContext(listen(self.ollama))

    def ollama(self, path, body):
        if path == "/api/tags":
            return 200, json.dumps({"models": [{"name": "m:latest", "digest": self.digest}]}).encode()
        self.asked.append(text := json.loads(body)["text"])
        return (500, b"died") if text == "crash" else (200, json.dumps({"message": text}).encode())

    def chat(self, *texts):
        with closing(Proxy(self.upstream, self.folder / "replies.db")) as proxy, listen(proxy.handle) as server:
            statuses = [server.send(CHAT, json.dumps({"model": "m", "text": text}).encode())[0] for text in texts]
            self.assertEqual(server.send("/api/generate", b"{}")[0], 502)
            return statuses, len(proxy.chats)

    def test_a_replay_counts_but_is_not_sent(self):
        self.assertEqual([self.chat("a", "b"), self.chat("a")], [([200, 200], 2), ([200], 1)])
        self.assertEqual(self.asked, ["a", "b"])

    def test_neither_a_fault_nor_another_build_of_the_model_is_replayed(self):
        self.assertEqual(self.chat("crash", "crash", "a")[0], [500, 500, 200])
        self.digest = "two"
        self.chat("a")
        self.assertEqual(self.asked, ["crash", "crash", "a", "a"])

    def test_a_cut_counts_rows_and_not_lines(self):
        (source := self.folder / "set").mkdir()
        for name in ("train.csv", "test.csv"):
            (source / name).write_text('content,label\n"two\nlines",a\nsecond,b\n')
        train, test = sets.cut(self.folder, Cell("text", "set", "m", train=1), self.folder)
        self.assertEqual((sets.read(train), len(sets.read(test))), ([sets.Row("two\nlines", "a")], 2))

    def test_a_table_has_only_what_was_run(self):
        ours = {"rows": 40, "start": 0, "score": 0.75, "verdict": "better", "calls": 1200}
        (self.folder / "program-legal-diversity.json").write_text(json.dumps({"prompttune": ours}))
        (page := self.folder / "page.md").write_text(
            "Before\n<!-- program -->\nold\n<!-- end -->\n<!-- tools -->\nold\n<!-- end -->\n"
        )
        report.write(self.folder, page)
        text = page.read_text()
        self.assertIn(", 40 | .000 | .750 | better | 1,200 |\n<!-- end -->\n<!-- tools -->\n<!-- end -->", text)
        self.assertNotIn("GEPA", text)
        self.assertTrue(text.startswith("Before\n"))
