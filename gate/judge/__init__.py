"""The LLM judge."""

from gate.errors import SetupError
from gate.judge.asker import Asker
from gate.judge.llm import LlmJudge
from gate.judge.protocol import Judge
from gate.judge.settings import JudgeSettings
from gate.judge.transport import ChatTransport
from prompts.judge import JUDGE_PROMPTS, JudgeReply
from prompts.prompt import Prompt


def load_judge(settings: JudgeSettings) -> Judge | None:
    """The configured LLM judge, or None when the local verifier decides alone."""
    if settings.judge == "local":
        return None
    prompt = _load_prompt(settings)
    return LlmJudge(Asker(load_transport(settings), settings), prompt)


def load_transport(settings: JudgeSettings) -> ChatTransport:
    """The configured provider. Its SDK is imported here, to keep it off the keyless path."""
    if settings.judge != "openai":
        from gate.judge.claude import ClaudeTransport

        return ClaudeTransport(settings)
    if not settings.llm_model:
        raise SetupError(
            "GATE_JUDGE=openai has no default model. Set GATE_JUDGE_MODEL (`judge_model`) to a name that "
            "your server knows."
        )
    try:
        from gate.judge.chat_completions import ChatCompletionsTransport
    except ImportError:
        raise SetupError(
            "GATE_JUDGE=openai needs the `openai` extra. In the gate's environment, from its source folder, "
            "run: pip install '.[openai]'"
        ) from None
    return ChatCompletionsTransport(settings)


def _load_prompt(settings: JudgeSettings) -> Prompt[JudgeReply]:
    prompt = JUDGE_PROMPTS.get(settings.judge_prompt)
    if prompt is None:
        raise SetupError(
            f"GATE_JUDGE_PROMPT is {settings.judge_prompt!r}. Choose one of: {', '.join(JUDGE_PROMPTS)}; "
            "or name a file of your own in GATE_JUDGE_PROMPT_FILE."
        )
    path = settings.judge_prompt_file
    if path is None:
        return prompt
    try:
        text = path.expanduser().read_text("utf-8-sig")
    except (OSError, UnicodeDecodeError) as error:
        cause = error.strerror if isinstance(error, OSError) else "it is not UTF-8 text"
        raise SetupError(f"GATE_JUDGE_PROMPT_FILE: cannot read {path}: {cause}.") from None
    if not text.strip():
        raise SetupError(f"GATE_JUDGE_PROMPT_FILE: {path} is empty. It must hold the whole system prompt.")
    return prompt.reworded(text)
