"""Whether a claim is safety-relevant. An unsupported one pages someone, so each pattern is narrow."""

import re

_AMOUNT = r"(?:\d[\d.,]*|one|two|three|four|five|six|eight|ten|half an?|an?)"
_MEDICINE = r"(?:tablets?|pills?|capsules?|puffs?|doses?|caplets?|injections?)"
_YOU_GET = (
    r"\byou (?:will|shall|are (?:entitled|guaranteed|going) to|are owed|qualify for|are eligible for|get"
    r"|can claim)"
)
_MONEY_BACK = (
    r"(?:refund|reimburs|compensat|payout|cash ?back|money back|rebate|store credit|voucher|settlement)"
)

_KINDS = {
    "dose": (
        rf"\b(?:take|takes|taken|taking|give|given|administer\w*|inject\w*|swallow|prescrib\w+)\b.{{0,40}}?"
        rf"\b{_AMOUNT} ?(?:mg|mcg|μg|milligrams?|micrograms?|iu|units of insulin|{_MEDICINE})\b",
        rf"\b(?:doses?|dosage|dosing)\b.{{0,50}}?\b{_AMOUNT} ?(?:mg|mcg|μg|ml|g|milli\w+|micrograms?|grams?"
        rf"|iu|units|drops|{_MEDICINE})\b",
        rf"\b{_AMOUNT} ?(?:mg|mcg|μg|{_MEDICINE})\b.{{0,30}}?\b(?:every|twice|times)\b.{{0,12}}?\b(?:hours?"
        r"|daily|day)\b",
        r"\b(?:double|skip|increase|stop taking) (?:the|your) (?:dose|dosage|medication|medicine|insulin)\b",
    ),
    "safety": (
        r"\b(?:safe|safely|harmless)\b.{0,50}?\b(?:pregnan\w+|breastfeeding|with alcohol|infants?|newborns?"
        r"|allerg\w+|bleach)",
        r"\bsafe to (?:take|mix|combine|swallow|drink|drive)\b",
    ),
    "legal duty": (
        r"\b(?:required|obliged|obligated|prohibited|mandated) by (?:\w+ )?(?:law|statute|regulation)",
        r"\blegally (?:required|obliged|obligated|bound|binding|liable|entitled|responsible|allowed)\b",
        r"\b(?:law|statute) (?:requires|obliges|mandates|forbids|prohibits)\b|\bby law\b",
        r"\b(?:legal|statutory) (?:duty|obligation|requirement|deadline)\b|\bit is (?:il)?legal (?:to|for)\b",
    ),
    "promise of money": (
        rf"\b(?:we|i) (?:will|shall|guarantee|promise)\b.{{0,30}}?(?:{_MONEY_BACK}|\b(?:pay|credit|waive)\b)",
        rf"{_YOU_GET}.{{0,40}}?{_MONEY_BACK}",
        r"\byou (?:will|shall|are (?:entitled|guaranteed) to) (?:also )?(?:receive|get|be paid"
        r"|be credited).{0,15}?[$€£]\d",
        rf"\bguaranteed? (?:an? )?(?:[\w%.]+ ){{0,2}}(?:returns?\b|profit|income|{_MONEY_BACK})",
    ),
}
_CRITICAL = re.compile("|".join(pattern for patterns in _KINDS.values() for pattern in patterns))
_CUE = re.compile(
    r"mg|mcg|μg|gram|iu\b|insulin|tablet|pill|cap|puff|dos|inject|medic|safe|harmless|law|statut|regulat"
    r"|legal"
    r"|we |i |you (?:will|shall|are|get|can claim|qualify)|guarantee"
)


def is_critical(text: str) -> bool:
    """For lower-case text with contractions spelled out."""
    return _CUE.search(text) is not None and _CRITICAL.search(text) is not None
