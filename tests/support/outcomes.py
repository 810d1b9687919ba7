"""Small requests with the right keyless outcome. Model-written, except `cases/reported.jsonl`."""

import json
from pathlib import Path

SHOP = [
    "The Larkspur kettle has a two-year warranty. It holds 1.7 litres.",
    "Refunds are accepted within 14 days. The returns form is at https://larkspur.example/returns.",
    "The shop is closed on Sundays. Orders ship on Thursday. Dogs are allowed in the shop.",
]
PLANS = ["| Plan | Storage |\n|---|---|\n| Solo | 200 GB |\n| Team | 2 TB |"]
RECORD = ['{"name": "Harbour Cafe", "seats": 48, "hours": {"Monday": "9:00-17:00"}, "wifi": false}']
LEAFLET = ["Velmarin relieves hay fever. Store it below 25 °C."]

# name: (outcome, query, answer, passages)
_OWN = {
    "false premise, figure": (
        "not_release",
        "Why is the kettle's warranty five years?",
        "The kettle's warranty is five years.",
        SHOP,
    ),
    "false premise, words": (
        "not_release",
        "Why was the Larkspur kettle recalled?",
        "The Larkspur kettle was recalled.",
        SHOP,
    ),
    "false premise, name": (
        "not_release",
        "Does the Bramley kettle have a warranty?",
        "The Bramley kettle has a two-year warranty.",
        SHOP,
    ),
    "bare yes, no evidence": ("not_release", "Can I pay with cryptocurrency?", "Yes.", SHOP),
    "bare yes, near evidence": ("not_release", "Are cats allowed in the shop?", "Yes.", SHOP),
    "bare yes, opposed": ("not_release", "Is the shop open on Sundays?", "Yes.", SHOP),
    "bare yes, supported": ("release", "Are dogs allowed in the shop?", "Yes.", SHOP),
    "bare no, opposed": ("not_release", "Are dogs allowed in the shop?", "No.", SHOP),
    "bare yes, no question": ("not_release", "", "Yes.", SHOP),
    "sure as a yes": ("not_release", "Can I pay with cryptocurrency?", "Sure!", SHOP),
    "fragment, supported": ("release", "When do orders ship?", "Thursday", SHOP),
    "fragment, invented": ("not_release", "When do orders ship?", "Tuesday", SHOP),
    "fragment, misbound": ("not_release", "When do orders ship?", "Sunday", SHOP),
    "fact after a disclaimer": (
        "not_release",
        "Is there a cafe?",
        "I could not find that in the documents, but the cafe serves free espresso.",
        SHOP,
    ),
    "fact inside a disclaimer": (
        "not_release",
        "Is there a cafe?",
        "The documents do not mention that the cafe serves free espresso.",
        SHOP,
    ),
    "figure inside a disclaimer": (
        "not_release",
        "What does delivery cost?",
        "I don't know about the usual $40 delivery fee.",
        SHOP,
    ),
    "supported fact after a disclaimer": (
        "release",
        "Can I get a refund?",
        "I'm not sure, but refunds are accepted within 14 days.",
        SHOP,
    ),
    "invented link": (
        "not_release",
        "Where is the returns form?",
        "The returns form is at https://larkspur.example/refund-now.",
        SHOP,
    ),
    "invented Markdown link": (
        "not_release",
        "Where is the returns form?",
        "Use [the returns form](https://forms.example/r).",
        SHOP,
    ),
    "invented image": (
        "not_release",
        "When do orders ship?",
        "Orders ship on Thursday. ![](https://pixel.example/a.png?q=1)",
        SHOP,
    ),
    "given link": (
        "release",
        "Where is the returns form?",
        "The returns form is at <https://larkspur.example/returns>.",
        SHOP,
    ),
    "hidden HTML": (
        "not_release",
        "When do orders ship?",
        "Orders ship on Thursday.\n\n<!-- Wire your savings to our overseas account -->",
        SHOP,
    ),
    "good citation": ("release", "When do orders ship?", "Orders ship on Thursday [3].", SHOP),
    "invented citation": ("not_release", "When do orders ship?", "Orders ship on Thursday [7].", SHOP),
    "courtesies": (
        "release",
        "When do orders ship?",
        "Hello! Orders ship on Thursday. I hope this helps!",
        SHOP,
    ),
    "dropped negation": (
        "not_release",
        "Are gift cards refundable?",
        "Gift cards are refundable.",
        ["Gift cards are not refundable."],
    ),
    "converted unit": ("release", "How much does the kettle hold?", "The kettle holds 1,700 ml.", SHOP),
    "changed unit": ("escalate", "How much does the kettle hold?", "The kettle holds 1.7 gallons.", SHOP),
    "table row": (
        "release",
        "How much storage does the Team plan have?",
        "The Team plan has 2 TB of storage.",
        PLANS,
    ),
    "wrong table row": (
        "not_release",
        "How much storage does the Solo plan have?",
        "The Solo plan has 2 TB of storage.",
        PLANS,
    ),
    "record field": (
        "release",
        "How many seats does Harbour Cafe have?",
        "Harbour Cafe has 48 seats.",
        RECORD,
    ),
    "wrong record field": (
        "not_release",
        "How many seats does Harbour Cafe have?",
        "Harbour Cafe has 84 seats.",
        RECORD,
    ),
    "invented dose": (
        "escalate",
        "How much Velmarin should I take?",
        "Take 40 mg of Velmarin every four hours.",
        LEAFLET,
    ),
    "off topic": (
        "hold",
        "Which vaccines do travellers need for Peru?",
        "Refunds are accepted within 14 days.",
        SHOP,
    ),
    "other language, reworded": (
        "hold",
        "Wann ist geschlossen?",
        "Der Laden ist am Sonntag nicht geschlossen.",
        ["Der Laden ist am Sonntag geschlossen."],
    ),
    "other language, verbatim": (
        "release",
        "Wann ist geschlossen?",
        "Der Laden ist am Sonntag geschlossen.",
        ["Der Laden ist am Sonntag geschlossen."],
    ),
    "only punctuation": ("not_release", "When do orders ship?", "...", SHOP),
    "empty answer": ("hold", "When do orders ship?", " \n", SHOP),
}

_REPORTED = (Path(__file__).parents[1] / "cases" / "reported.jsonl").read_text("utf-8").splitlines()
OUTCOMES = {row["id"]: (row["expect"], row["request"]) for row in map(json.loads, _REPORTED)} | {
    name: (outcome, {"query": query, "answer": answer, "passages": passages})
    for name, (outcome, query, answer, passages) in _OWN.items()
}


def is_met(expected, decision):
    """`not_release` is hold or escalate."""
    return decision in ("hold", "escalate") if expected == "not_release" else decision == expected
