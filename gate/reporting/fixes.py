"""The name and the fix of each cause that a report ranks, by id."""

from collections.abc import Mapping

from rules.diagnosis import table
from rules.diagnosis.findings import FINDING_FIXES
from rules.diagnosis.fixes import FIXES
from rules.diagnosis.symptoms import SYMPTOM_FIXES

Fixes = Mapping[str, tuple[str, str]]

RULES: Fixes = {rule.id: (rule.root_cause, rule.action) for rule in table.RULES.values()}
SYMPTOMS: Fixes = {name: (name, FIXES[fix]) for name, fix in SYMPTOM_FIXES.items()}
FINDINGS: Fixes = {name: (name, FIXES[fix]) for name, fix in FINDING_FIXES.items()}
