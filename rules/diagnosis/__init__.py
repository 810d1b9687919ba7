"""From signals to what to fix. The same signals always give the same diagnosis."""

from collections.abc import Mapping

from rules.diagnosis.findings import CAUSES, FINDING_FIXES, confidence, find
from rules.diagnosis.fixes import FIXES, reconcile
from rules.diagnosis.packs import Branch, Pack
from rules.diagnosis.sentence import recommend
from rules.diagnosis.signals import Forensics
from rules.diagnosis.symptoms import SYMPTOM_FIXES, see_symptoms
from rules.diagnosis.table import RULES, Rule
from rules.diagnosis.vocabulary import Diagnosed, Diagnosis, Standing


def diagnose(signals: Forensics, standing: Standing, pack: Pack) -> Diagnosed:
    """The first rule that matches, the findings, the symptoms, and one list of fixes from all three."""
    fit = signals.query_fit
    facts = vars(signals) | {
        "mismatch_type": fit.mismatch_type if fit.triggered else None,
        "checked": standing.checked,
        "withheld": standing.withheld,
        "failed_claims": standing.failed_claims,
    }
    rule, branch = _match(facts, pack)
    findings = find(signals, pack)
    symptoms = tuple(see_symptoms(signals, standing))
    by_rule = [rule.fix]
    # Screening is the one fix that guards against an attacker, so "leave the prompt alone" yields to it.
    by_symptoms = sorted((SYMPTOM_FIXES[seen.id] for seen in symptoms), key="screen".__ne__)
    others = by_symptoms + [FINDING_FIXES[finding.id] for finding in findings]
    fixes = reconcile(others + by_rule if rule.fix == "nothing" else by_rule + others)
    causes = [CAUSES[finding.id] for finding in findings]
    return Diagnosed(
        rule_id=rule.id,
        recommendation=recommend(rule, branch, facts, fixes[0]),
        diagnosis=Diagnosis(
            pack=pack.name,
            primary_cause=causes[0] if causes else None,
            contributing_causes=tuple(causes[1:]),
            evidence=tuple(finding.observation for finding in findings),
            recommendations=tuple(FIXES[fix] for fix in fixes),
            confidence=confidence(findings, signals),
        ),
        symptoms=symptoms,
    )


def _match(facts: Mapping[str, object], pack: Pack) -> tuple[Rule, Branch]:
    return next(
        (rule, branch)
        for rule in RULES.values()
        for branch in pack.branches[rule.id]
        if all(condition.holds(facts) for condition in branch)
    )
