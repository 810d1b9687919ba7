"""Questions that the passages do answer. How near they lie to the query decides the query fit."""

from collections.abc import Sequence
from dataclasses import dataclass

from gate.case import Case
from gate.forensics.embedder import Embedder, asked
from gate.judge.asker import Question
from prompts.questions import QUESTIONS_PROMPT, QuestionsReply, questions_message
from rules.diagnosis.signals import MismatchType, SuggestedQuestion
from rules.trace import Passage, Trace
from rules.wording import question_fault

_FEWEST, _MOST = 3, 5
_REPLY_TOKENS = 800
_SAME_TOPIC, _OTHER_TOPIC = 0.6, 0.3


@dataclass(frozen=True)
class Suggester:
    """Asks for questions about one trace's passages, and reads the reply."""

    supplied: dict[str, Passage]
    """By ids of our own: a caller's may be long, or hold an instruction."""

    @classmethod
    def of(cls, trace: Trace) -> "Suggester":
        """Blank passages are left out."""
        usable = (passage for passage in trace.passages if passage.text.strip())
        return cls({f"p{number}": passage for number, passage in enumerate(usable, 1)})

    def question(self) -> Question[QuestionsReply]:
        """What to ask the model."""
        texts = {name: passage.text for name, passage in self.supplied.items()}
        return Question(
            QUESTIONS_PROMPT, questions_message(texts), _REPLY_TOKENS, untrusted=[*texts.values()]
        )

    def read(self, reply: QuestionsReply, banned: Sequence[str]) -> tuple[SuggestedQuestion, ...]:
        """Three to five different questions that each cite a supplied passage, or none."""
        kept: dict[str, SuggestedQuestion] = {}
        for entry in reply.questions:
            text = " ".join(entry.question.split())
            if (passage := self.supplied.get(entry.passage)) and not question_fault(text, banned):
                kept.setdefault(text.casefold(), SuggestedQuestion(question=text, passage_id=passage.id))
        return tuple(kept.values())[:_MOST] if len(kept) >= _FEWEST else ()


async def similarity(trace: Trace, questions: Sequence[SuggestedQuestion], embedder: Embedder) -> float:
    """The questions' mean cosine to the query."""
    vectors = await embedder.embed([asked(Case(trace, (), ())), *(found.question for found in questions)])
    return round(float((vectors[1:] @ vectors[0]).mean()), 4)


def mismatch(mean_cosine: float) -> MismatchType:
    """Questions like the query mean that it narrowly missed, and unlike ones that its topic is absent."""
    if mean_cosine > _SAME_TOPIC:
        return "query_mismatch"
    return "coverage_gap" if mean_cosine < _OTHER_TOPIC else "ambiguous"
