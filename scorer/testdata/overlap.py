"""Write overlap.json: what the usual Python packages make of some pairs of texts.

    pip install rouge-score==0.1.2 sacrebleu==2.6.0 transformers==4.57.1
    python3 overlap.py > overlap.json

Token F1 is SQuAD's, as transformers ships it. That and rouge-score are for
English, so a pair with other letters than ASCII's is checked on chrF alone.
"""

import json

from rouge_score.rouge_scorer import RougeScorer
from sacrebleu import sentence_chrf
from transformers.data.metrics.squad_metrics import compute_f1

PAIRS = [
    ("The ferry leaves at noon.", "The ferry leaves at noon."),
    ("the ferry leaves at noon", "The ferry leaves at noon."),
    ("At noon the ferry leaves.", "The ferry leaves at noon."),
    ("A ferry leaves.", "The ferry leaves at noon."),
    ("", "The ferry leaves at noon."),
    ("   ", "noon"),
    ("Bread needs flour.", "Comets have tails."),
    ("no no no no", "no"),
    ("no", "no no no no"),
    ("one two one two one", "two one two"),
    ("It's a well-known fact.", "Its a well known fact"),
    ("don't", "do not"),
    ("It costs $4.50, or 10% more.", "It costs 4.50 dollars (10 percent more)."),
    ("1,000", "1000"),
    ("3.14", "314"),
    ("C++ and C#", "C and C"),
    ("snake_case_name", "snake case name"),
    ("a+b=c", "a + b = c"),
    ("the", "a"),
    ("an apple", "the apple"),
    ("Theatre and anthem", "the atre an them"),
    ("...", "!!!"),
    ("x", "x"),
    ("ab", "abc"),
    ("abcdefgh", "ab"),
    ("runs running ran", "run"),
    ("first line\nsecond line", "first line second line"),
    ("tabs\tand   spaces", "tabs and spaces"),
    ("SHOUTING IS RUDE", "shouting is rude"),
    ("Write to help@example.com today", "Write to help at example.com"),
    ('{"city": "Oslo", "guests": 2}', '{"guests": 2, "city": "Oslo"}'),
    ("Who no wait when was the bridge built?", "When was the bridge built?"),
    ("Sure! Here it is: When was the bridge built?", "When was the bridge built?"),
    ("red green blue yellow", "yellow blue green red"),
    (
        "The committee met twice, argued about the budget, and agreed on nothing.",
        "After two meetings about the budget the committee had agreed on nothing.",
    ),
    ("Un café naïve à emporter", "Un cafe naive a emporter"),
    ("Die Straße ist gesperrt", "Die Strasse ist offen"),
    ("Поезд уходит в полдень", "Поезд приходит в полдень"),
    ("Το πλοίο φεύγει αύριο", "Το πλοίο έφυγε χθες"),
    ("我想申请退款", "我要退款"),
    ("明日は雨が降ります", "明日は雪が降るでしょう"),
    ("내일 비가 옵니다", "내일 눈이 옵니다"),
    ("القطار يغادر ظهرا", "القطار يصل ظهرا"),
    ("ट्रेन दोपहर में जाती है", "ट्रेन शाम में जाती है"),
    ("พรุ่งนี้ฝนตก", "วันนี้ฝนตก"),
    ("Thanks 👍", "Thanks 👎"),
]

rouge = RougeScorer(["rougeL"])
lines = []
for output, reference in PAIRS:
    scores = {"chrf": sentence_chrf(output, [reference]).score / 100}
    if (output + reference).isascii():
        scores["token_f1"] = compute_f1(reference, output)
        scores["rouge_l"] = rouge.score(reference, output)["rougeL"].fmeasure
    pair = {"output": output, "reference": reference, "scores": scores}
    lines.append(json.dumps(pair, ensure_ascii=False))
print("[\n" + ",\n".join(lines) + "\n]")
