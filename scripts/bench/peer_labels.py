"""The peers that use no chat model, on the encoder behind all-minilm, and everyone's rows a second."""

import time
from collections.abc import Callable, Sequence
from functools import cache
from statistics import fmean
from tempfile import TemporaryDirectory

from . import sets
from .cells import EMBEDDER
from .job import Job, Result
from .proxy import EMBED
from .server import Server

Predict = Callable[[list[str]], Sequence[str]]
ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
PAIRS = 20
"""How many positive pairs, and how many negative ones, each row gives SetFit. Its paper has the same."""


@cache
def fit_setfit(job: Job) -> Predict:
    from datasets import Dataset  # these take many seconds to import
    from setfit import SetFitModel, Trainer, TrainingArguments

    train = sets.read(job.train)
    labels = sorted({row.answer for row in train})
    rows = Dataset.from_dict({"text": [r.text for r in train], "label": [labels.index(r.answer) for r in train]})
    model = SetFitModel.from_pretrained(ENCODER)
    with TemporaryDirectory() as folder:
        arguments = TrainingArguments(folder, num_iterations=PAIRS, seed=1, save_strategy="no", report_to="none")
        Trainer(model=model, args=arguments, train_dataset=rows).train()
    return lambda texts: [labels[int(i)] for i in model.predict(texts)]


def fit_regression(job: Job, server: Server) -> Predict:
    """scikit-learn's logistic regression on TF-IDF and embeddings side by side."""
    from scipy import sparse
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_union

    train = sets.read(job.train)
    words = make_union(
        TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True),
        TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True),
    ).fit([row.text for row in train])

    def features(texts: list[str]) -> object:
        vectors = server.ask(EMBED, {"model": EMBEDDER, "input": texts})["embeddings"]
        return sparse.hstack([words.transform(texts) / 2, sparse.csr_matrix(vectors)]).tocsr()

    model = LogisticRegression(C=20, max_iter=1000).fit(features([r.text for r in train]), [r.answer for r in train])
    return lambda texts: list(model.predict(features(texts)))


def measure(job: Job, predict: Predict) -> Result:
    test = sets.read(job.test)
    started = time.monotonic()
    given = predict([row.text for row in test])
    rate = len(test) / (time.monotonic() - started)
    return {"score": fmean(got == row.answer for got, row in zip(given, test, strict=True)), "rows_a_second": rate}


def regression(job: Job, _: Result) -> Result:
    return {"score": measure(job, fit_regression(job, job.server))["score"]}


def setfit(job: Job, _: Result) -> Result:
    return {"score": measure(job, fit_setfit(job))["score"]}


def speed(job: Job, _: Result) -> Result:
    """Times prompttune's best version and both peers on the test rows, with nothing replayed."""
    predictors = {"scikit-learn": fit_regression(job, job.upstream), "SetFit": fit_setfit(job)}
    result = {name: measure(job, predict) for name, predict in predictors.items()}
    started = time.monotonic()
    scored = job.command("eval", "bench", job.test.name, "--no-cache", "--host", job.upstream.url)["results"][0]
    rate = scored["rows"] / (time.monotonic() - started)
    return {"prompttune": {"score": scored["score"], "rows_a_second": rate}} | result
