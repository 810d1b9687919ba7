"""Real Prometheus on a two-worker gate with tokens, under traffic of every kind."""

import math
import re
import runpy
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.support.deployment import DEPLOY, ROOT, dashboard, dashboard_queries, program, rules, scraping
from tests.support.requests import ESCALATED, HELD, RELEASED
from tests.support.scripted_llm import ScriptedLLM, approves, asked, says
from tests.support.servers import GateServer, RedisServer, wait_for

ADMIN, METRICS = "admin-" * 6, "metrics-" * 4
INLINE, SHADOW = [RELEASED] * 40 + [ESCALATED, HELD] * 5 + [RELEASED | {"query": "garble"}], [RELEASED] * 6


def judges(request):
    """It answers only the judge's prompt, and not when asked to garble."""
    fit = "claims" in asked(request) and asked(request)["query"] != "garble"
    return approves(request) if fit else says("No JSON here.")


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    program("prometheus")
    folder = tmp_path_factory.mktemp("scraped")
    redis = RedisServer(folder)
    redis.client.config_set("maxmemory", "256mb")
    env = {"GATE_REDIS_URL": redis.url, "GATE_ADMIN_TOKEN": ADMIN, "GATE_METRICS_TOKEN": METRICS}
    env |= {"GATE_SAMPLE_RATE": 1, "GATE_REFUSAL_PROMPT": "true"}
    try:
        with (
            ScriptedLLM() as llm,
            GateServer(folder / "gate", env | llm.env, arguments=("--workers", "2")) as gate,
            scraping(folder / "prometheus", [gate.client.base_url.port], METRICS) as prometheus,
        ):
            llm.script(judges)
            gate.client.headers["Authorization"] = f"Bearer {ADMIN}"
            # A rate needs a sample from before the traffic.
            wait_for(lambda: prometheus.query("sum(gate_decisions_total)") == [0])
            _send_traffic(gate)
            wait_for(lambda: gate.metric("gate_decisions_total") == len(INLINE + SHADOW))
            yield SimpleNamespace(gate=gate, prometheus=prometheus, llm=llm)
    finally:
        redis.stop()


def _send_traffic(gate):
    # With no connection kept, the requests spread over the workers.
    headers = {"Authorization": f"Bearer {ADMIN}", "Connection": "close"}
    with httpx.Client(base_url=gate.url, headers=headers, trust_env=False, timeout=60) as client:

        def post(path, body):
            return client.post(path, json=body).raise_for_status().json()

        with ThreadPoolExecutor(8) as callers:
            decisions = list(callers.map(lambda body: post("/v1/gate", body), INLINE))
        for body in SHADOW:
            post("/v1/shadow", body)
        for n, decision in enumerate(decisions[:10]):
            post(f"/v1/decisions/{decision['id']}/label", {"grounded": n > 0})
        post("/v1/analyze", RELEASED)
        assert client.post("/v1/gate", content="{").status_code == 400


def until_equal(stack, query, expected):
    try:
        wait_for(lambda: stack.prometheus.query(query) == [expected], 30)
    except AssertionError:
        assert stack.prometheus.query(query) == [expected]


def test_the_count_equals_the_requests_sent(stack):
    until_equal(stack, "sum(gate_decisions_total)", len(INLINE + SHADOW))
    for mode, traffic, sent in (("enforce", "inline", INLINE), ("shadow", "shadow", SHADOW)):
        until_equal(stack, f'sum(gate_decisions_total{{mode="{mode}"}})', len(sent))
        until_equal(
            stack, f'gate_stage_duration_seconds_count{{stage="total", traffic="{traffic}"}}', len(sent)
        )
    # It is the sum, whichever worker answers a scrape.
    assert stack.prometheus.query("sum(resets(gate_decisions_total[5m]))") == [0]


def test_every_token_of_the_api_is_counted_under_its_use(stack):
    until_equal(stack, 'sum(gate_judge_tokens_total{direction="input"})', 100 * len(stack.llm.requests))
    assert len(stack.prometheus.query('gate_judge_tokens_total{direction="output"} > 0')) == 3


def test_a_rate_is_that_of_the_labels_and_without_labels_is_unknown(stack):
    until_equal(stack, 'gate:false_release:rate{mode="enforce"}', 0.1)
    until_equal(stack, 'gate:false_release:labelled{mode="shadow"}', 0)
    assert stack.prometheus.query('gate:false_release:rate{mode="shadow"}') == []


@pytest.mark.parametrize("query", dashboard_queries() + [rule["record"] for rule in rules("recording")])
def test_every_dashboard_query_and_recording_rule_returns_data(stack, query):
    wait_for(lambda: any(map(math.isfinite, stack.prometheus.query(query))), 20)


def test_every_rule_evaluates_and_no_fault_is_reported_of_a_sound_gate(stack):
    until_equal(stack, "up", 1)
    groups = stack.prometheus.get("/api/v1/rules").json()["data"]["groups"]
    assert {rule["health"] for group in groups for rule in group["rules"]} == {"ok"}
    wait_for(lambda: not stack.prometheus.query("ALERTS"), 20)


def served(stack):
    """Each metric's type, and its labels if it has a series."""
    text = stack.gate.client.get("/metrics").raise_for_status().text
    return {
        family.name + "_total" * (family.type == "counter"): (
            family.type,
            {label for sample in family.samples for label in sample.labels} - {"le"}
            if family.samples
            else None,
        )
        for family in text_string_to_metric_families(text)
    }


def test_the_manuals_table_is_what_the_gate_serves(stack):
    rows = re.findall(r"^\| `(gate_\w+)` \| (\w+) \|(.*?)\|", (ROOT / "docs/monitoring.md").read_text(), re.M)
    listed = {name: (kind, set(re.findall(r"`(\w+)`", labels))) for name, kind, labels in rows}
    found = served(stack)
    assert listed.keys() == found.keys()
    assert listed == {
        name: (kind, listed[name][1] if on is None else on) for name, (kind, on) in found.items()
    }


def test_alerts_select_only_metrics_and_label_values_that_exist(stack):
    text = " ".join(rule["expr"] for rule in rules("alerts") + rules("recording"))
    assert set(re.findall(r"\b(gate_\w+?)(?:_bucket|_count)?\b", text)) <= served(stack).keys()
    for name, matchers in re.findall(r"\b(gate_\w+)\{(.*?)\}", text):
        for label, values in re.findall(r'(\w+)[=!~]+"(.*?)"', matchers):
            for value in values.split("|"):
                assert stack.prometheus.query(f'{name}{{{label}="{value}"}}'), (name, label, value)


def test_the_dashboard_is_built_from_its_source_and_explains_each_panel():
    source = runpy.run_path(DEPLOY / "grafana/dashboard.py")
    assert source["TARGET"].read_text() == source["render"](), "run python deploy/grafana/dashboard.py"
    panels = [panel for panel in dashboard()["panels"] if panel["type"] != "row"]
    assert [panel["title"] for panel in panels[:3]] == ["False-release rate", "Lower bound", "Upper bound"]
    for panel in panels:
        shown = panel["fieldConfig"]["defaults"]
        assert panel["description"] and shown["unit"] and shown["noValue"] == "unknown"
