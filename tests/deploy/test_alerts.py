import re
import shutil

import pytest
import yaml

from tests.support.deployment import DEPLOY, ROOT, program, read_yaml, rules, run

ALERTS = {rule["alert"]: rule for rule in rules("alerts")}
CASES = sorted((ROOT / "tests/deploy/alerts").glob("*.yml"))


@pytest.mark.parametrize("cases", CASES, ids=lambda path: path.stem)
def test_alerts_fire_and_clear_as_their_cases_say(cases):
    run(program("promtool"), "test", "rules", cases)


def test_every_alert_has_a_case_where_it_fires_and_later_clears():
    covered = set()
    for case in (case for path in CASES for case in yaml.safe_load(path.read_text())["tests"]):
        fired = set()
        for look in sorted(case["alert_rule_test"], key=lambda look: int(look["eval_time"].rstrip("m"))):
            if look["exp_alerts"]:
                fired.add(look["alertname"])
            elif look["alertname"] in fired:
                covered.add(look["alertname"])
    assert covered == ALERTS.keys()


def test_every_alert_has_its_runbook_entry():
    entries = re.findall(r"^### (\w+)\n\n(Page|Ticket)\. \S", (ROOT / "docs/runbook.md").read_text(), re.M)
    assert {name: kind.lower() for name, kind in entries} == {
        name: rule["labels"]["severity"] for name, rule in ALERTS.items()
    }
    for name, rule in ALERTS.items():
        assert rule["annotations"]["runbook_url"] == f"docs/runbook.md#{name.lower()}"


def test_every_budget_is_used_and_every_recorded_name_is_defined():
    used = set(re.findall(r"gate:[\w:]+", " ".join(r["expr"] for r in rules("alerts") + rules("recording"))))
    budgets = {rule["record"] for rule in rules("budgets")}
    assert budgets <= used <= budgets | {rule["record"] for rule in rules("recording")}


def test_one_line_changes_the_judges_budget(tmp_path):
    shutil.copytree(DEPLOY / "prometheus", tmp_path / "deploy/prometheus")
    cases = shutil.copytree(CASES[0].parent, tmp_path / "tests/deploy/alerts") / "judge.yml"
    budgets = tmp_path / "deploy/prometheus/rules/budgets.yml"
    budgets.write_text(budgets.read_text().replace("vector(0.5)", "vector(0.7)", 1))
    done = run(program("promtool"), "test", "rules", cases, check=False)
    assert re.findall(r"alertname: (\w+)", done.stdout + done.stderr) == ["GateJudgeSlow"]


@pytest.mark.parametrize("name", ["prometheus.yml", "kubernetes.yml"])
def test_a_scrape_configuration_is_valid(name):
    run(program("promtool"), "check", "config", "--syntax-only", DEPLOY / "prometheus" / name)


def test_alertmanager_sends_only_pages_to_the_person_on_call():
    amtool, config = program("amtool"), DEPLOY / "alertmanager/alertmanager.yml"
    run(amtool, "check-config", config)
    for severity, receiver in (("page", "on-call"), ("ticket", "tickets")):
        routed = run(amtool, "config", "routes", "test", f"--config.file={config}", f"severity={severity}")
        assert routed.stdout.strip() == receiver
    assert set(re.findall(r"Gate\w+", str(read_yaml(config)))) <= ALERTS.keys()
