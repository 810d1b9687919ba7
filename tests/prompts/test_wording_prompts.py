import pytest

from prompts.questions import QUESTIONS_PROMPT
from prompts.refusal import REFUSAL_PROMPT
from prompts.wording import WORDING_PROMPT


@pytest.mark.parametrize(
    "prompt", [QUESTIONS_PROMPT, REFUSAL_PROMPT, WORDING_PROMPT], ids=lambda p: p.version
)
def test_the_prompt_spells_out_the_reply_for_servers_that_ignore_the_schema(prompt):
    schema = prompt.reply.model_json_schema()
    names = [name for shape in (schema, *schema.get("$defs", {}).values()) for name in shape["properties"]]
    assert [name for name in names if f'"{name}"' not in prompt.system] == []
