model_list:
  - model_name: gpt
    litellm_params:
      model: openai/gpt-4.1-mini
  - model_name: claude
    litellm_params:
      model: anthropic/claude-haiku-5-5

guardrails:
  - guardrail_name: release-gate
    litellm_params:
      guardrail: generic_guardrail_api
      api_base: os.environ/RELEASE_GATE_URL
      api_key: os.environ/RELEASE_GATE_TOKEN
      # The first hook carries the evidence, and the second the answer.
      mode: [pre_call, post_call]
      default_on: true
      # Without this, a stream reaches the client before it is checked.
      streaming_buffer_until_moderated: true
      # Without these two, a gate that is down or full could let answers through.
      unreachable_fallback: fail_closed
      fail_on_error: true
      # Seconds. Keep it above the gate's deadline.
      timeout: 35

general_settings:
  master_key: os.environ/LITELLM_MASTER_KEY
