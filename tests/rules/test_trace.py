"""The request's defaults."""

from rules.trace import Trace


def test_passage_ids_default_to_their_position_and_repeats_are_told_apart():
    trace = Trace(
        answer="", passages=["a", {"id": "x", "text": "b"}, {"id": "x", "text": "c"}, {"id": 1, "text": "d"}]
    )
    assert [passage.id for passage in trace.passages] == ["1#2", "x", "x#2", "1"]


def test_a_score_that_is_not_a_number_counts_as_absent():
    assert Trace(answer="", passages=[{"text": "a", "score": float("nan")}]).passages[0].score is None


def test_the_retrieval_set_id_follows_the_passages_alone():
    def retrieval_set(answer, *passages):
        return Trace(answer=answer, passages=passages).retrieval_set()

    assert retrieval_set("a", "p") == retrieval_set("b", "p") != retrieval_set("a", "q")
