"""The dashboard's source. `python deploy/grafana/dashboard.py` rewrites dashboards/gate.json."""

import json
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

TARGET = Path(__file__).parent / "dashboards" / "gate.json"
_SOURCE = {"type": "prometheus", "uid": "${datasource}"}
_POLICY = '{policy=~"$policy"}'
_SCOPE = '{policy=~"$policy", mode=~"$mode"}'
_WHICH = "{{policy}} ({{mode}})"
_COLUMNS = 24


@dataclass(frozen=True)
class Panel:
    """`queries` maps each legend to its expression. A `stat` shows the value now, and no history."""

    title: str
    description: str
    unit: str
    queries: dict[str, str]
    kind: str = "timeseries"


def _rate(counter: str, by: str = "", scope: str = "") -> str:
    return f"sum by ({by}) (rate(gate_{counter}_total{scope}[$__rate_interval]))"


def _quantile(share: float, traffic: str) -> str:
    buckets = f'rate(gate_stage_duration_seconds_bucket{{traffic="{traffic}"}}[$__rate_interval])'
    return f"histogram_quantile({share}, sum by (stage, le) ({buckets}))"


def _figure(name: str) -> str:
    return f"gate:false_release:{name}{_SCOPE}"


def _stat(title: str, description: str, unit: str, figure: str) -> Panel:
    return Panel(title, description, unit, {_WHICH: _figure(figure)}, "stat")


# Each section is a list of lines, and the panels of a line share its width.
SECTIONS = {
    "False releases": [
        [
            _stat(
                "False-release rate",
                "Labelled released answers that are not grounded, under the running policy version. "
                "Unknown until the audit sample has labels.",
                "percentunit",
                "rate",
            ),
            _stat("Lower bound", "The low end of the exact 95% interval.", "percentunit", "lower"),
            _stat("Upper bound", "The high end of the exact 95% interval.", "percentunit", "upper"),
            _stat("Labelled releases", "The labels behind the rate. More narrow it.", "short", "labelled"),
        ],
        [
            Panel(
                "Rate, bounds and target",
                "The target is the policy's certificate's, or else the one in budgets.yml.",
                "percentunit",
                {f"{_WHICH} {name}": _figure(name) for name in ("rate", "lower", "upper")}
                | {"{{policy}} target": f"gate:false_release:target{_POLICY}"},
            ),
            Panel(
                "Good answers withheld",
                "The price of the rate: labelled good answers that were held or escalated.",
                "percentunit",
                {_WHICH: f"max by (policy, mode) (gate_good_withheld_rate{_SCOPE} and gate_policy_info)"},
            ),
        ],
    ],
    "Decisions": [
        [
            Panel(
                "Decisions",
                "Shadow decisions are recorded, but withhold nothing.",
                "ops",
                {"{{decision}} ({{mode}})": _rate("decisions", "decision, mode", _SCOPE)},
            ),
            Panel(
                "Reasons",
                "One decision can have several.",
                "ops",
                {"{{reason}}": _rate("reasons", "reason", _SCOPE) + " > 0"},
            ),
            Panel(
                "Causes",
                "The root-cause rule of each decision, over all policies. See docs/diagnosis.md.",
                "ops",
                {"{{rule_id}}": _rate("causes", "rule_id") + " > 0"},
            ),
        ]
    ],
    "Latency by stage": [
        [
            Panel(
                "Inline p95",
                "What callers wait for. Verify, judge and embed run side by side.",
                "s",
                {"{{stage}}": _quantile(0.95, "inline"), "judge budget": "gate:budget:judge_p95_seconds"},
            ),
            Panel("Inline median", "Estimated from buckets.", "s", {"{{stage}}": _quantile(0.5, "inline")}),
            Panel(
                "Shadow p95", "Without the wait in the queue.", "s", {"{{stage}}": _quantile(0.95, "shadow")}
            ),
        ]
    ],
    "LLM judge": [
        [
            Panel(
                "Judge errors",
                "The share of reviews with no valid reply. Unknown while the judge is off or idle.",
                "percentunit",
                {"{{traffic}}": "gate:judge_failures:ratio5m"},
            ),
            Panel(
                "Repairs",
                "Second calls after an invalid reply, and evidence ids that the judge made up.",
                "ops",
                {"repairs": _rate("judge_repairs"), "invented ids": _rate("judge_dropped_evidence_ids")},
            ),
            Panel(
                "Tokens",
                "As the API reported them, for decisions, worded refusals and analyses.",
                "suffix: tokens/s",
                {"{{use}} {{direction}}": _rate("judge_tokens", "use, direction")},
            ),
        ]
    ],
    "Review": [
        [
            Panel(
                "Review backlog", "Open items.", "short", {"{{lane}}": "max by (lane) (gate_review_backlog)"}
            ),
            Panel(
                "Oldest item",
                "An item is rejected when it reaches review_expiry_hours.",
                "s",
                {"{{lane}}": "max by (lane) (gate_review_oldest_age_seconds)"},
            ),
            Panel(
                "Undelivered webhooks",
                "Events in the outbox.",
                "short",
                {"{{kind}}": "max by (kind) (gate_webhook_outbox)"},
            ),
        ]
    ],
    "Shadow traffic": [
        [
            Panel("Shadow lag", "The oldest request's age.", "s", {"lag": "max(gate_shadow_lag_seconds)"}),
            Panel(
                "Shadow drops",
                "Valid requests that get no decision. sampled_out is by choice.",
                "reqps",
                {"{{cause}}": _rate("shadow_dropped", "cause")},
            ),
            Panel(
                "Shadow queue",
                "Requests that wait, and those set aside after three tries.",
                "short",
                {"queued": "max(gate_shadow_queue_length)", "set aside": "max(gate_shadow_set_aside_length)"},
            ),
        ]
    ],
    "Spool and Redis": [
        [
            Panel(
                "Spooled decisions",
                "Decisions that were returned, and wait on a replica's disk for Redis.",
                "short",
                {"{{instance}}": "gate_spool_entries"},
            ),
            Panel(
                "Spool use",
                "With a full spool and no Redis, requests get 503.",
                "percentunit",
                {"{{instance}}": "gate_spool_bytes / (gate_spool_capacity_bytes > 0)"},
            ),
            Panel(
                "Redis reachable",
                "The share of the gate's replicas and workers that Redis answers, and takes writes from.",
                "percentunit",
                {"answers": "avg(gate_redis_up)", "takes writes": "avg(gate_redis_writable)"},
            ),
            Panel(
                "Redis memory",
                "There is no limit to show if maxmemory is not set.",
                "bytes",
                {
                    "used": "max(gate_redis_memory_used_bytes)",
                    "limit": "max(gate_redis_memory_max_bytes) > 0",
                },
            ),
        ]
    ],
    "Serving": [
        [
            Panel(
                "Replicas",
                "Those that Prometheus can scrape.",
                "short",
                {"{{job}}": 'sum by (job) (up{job=~"gate|gate-worker"})'},
            ),
            Panel(
                "Requests in flight",
                "Over each replica's workers.",
                "short",
                {"{{instance}}": "gate_requests_in_flight"},
            ),
            Panel(
                "Refused requests",
                "Errors by their code, and all that was shed under overload.",
                "reqps",
                {"{{code}}": _rate("request_errors", "code") + " > 0", "shed": _rate("requests_shed")},
            ),
        ]
    ],
}


def render() -> str:
    """The dashboard as Grafana's JSON."""
    panels: list[dict[str, Any]] = []
    ids, top = count(1), 0
    for title, lines in SECTIONS.items():
        place = {"x": 0, "y": top, "w": _COLUMNS, "h": 1}
        panels.append({"id": next(ids), "type": "row", "title": title, "collapsed": False, "gridPos": place})
        top += 1
        for line in lines:
            width, height = _COLUMNS // len(line), 4 if line[0].kind == "stat" else 8
            for column, panel in enumerate(line):
                place = {"x": column * width, "y": top, "w": width, "h": height}
                panels.append({"id": next(ids), "gridPos": place} | _panel(panel))
            top += height
    source = {"name": "datasource", "label": "Data source", "type": "datasource", "query": "prometheus"}
    dashboard = {
        "uid": "rag-release-gate",
        "title": "RAG release gate",
        "schemaVersion": 39,
        "graphTooltip": 1,
        "refresh": "30s",
        "time": {"from": "now-6h", "to": "now"},
        "templating": {"list": [source, _variable("policy"), _variable("mode")]},
        "panels": panels,
    }
    return json.dumps(dashboard, indent=2) + "\n"


def _panel(panel: Panel) -> dict[str, Any]:
    now = panel.kind == "stat"
    defaults: dict[str, Any] = {"unit": panel.unit, "min": 0, "noValue": "unknown"}
    options: dict[str, Any] = {
        "legend": {"showLegend": True, "placement": "bottom"},
        "tooltip": {"mode": "multi"},
    }
    if now:
        # Grafana's default thresholds would paint any rate green.
        options = {"colorMode": "none", "graphMode": "none", "textMode": "value_and_name"}
    else:
        defaults |= {"color": {"mode": "palette-classic"}, "custom": {"spanNulls": False}}
    dashed = {
        "matcher": {"id": "byRegexp", "options": "/.*(lower|upper|target|budget|limit)$/"},
        "properties": [{"id": "custom.lineStyle", "value": {"fill": "dash", "dash": [6, 6]}}],
    }
    return {
        "type": panel.kind,
        "title": panel.title,
        "description": panel.description,
        "datasource": _SOURCE,
        "fieldConfig": {"defaults": defaults, "overrides": [] if now else [dashed]},
        "options": options,
        "targets": [
            {
                "refId": chr(ord("A") + n),
                "expr": query,
                "legendFormat": legend,
                "instant": now,
                "range": not now,
            }
            for n, (legend, query) in enumerate(panel.queries.items())
        ],
    }


def _variable(label: str) -> dict[str, Any]:
    return {
        "name": label,
        "label": label.capitalize(),
        "type": "query",
        "datasource": _SOURCE,
        "query": f"label_values(gate_decisions_total, {label})",
        "refresh": 2,
        "multi": True,
        "includeAll": True,
        "allValue": ".*",
        "current": {"text": "All", "value": "$__all"},
    }


if __name__ == "__main__":
    TARGET.write_text(render())
