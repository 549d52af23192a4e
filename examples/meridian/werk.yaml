timezone: UTC
models:
  # What scripts/local-model serves. Choose it with --model local.
  local: {provider: anthropic, base_url: "${LOCAL_MODEL_URL:-http://127.0.0.1:8090}", model: SmolLM2-1.7B-Instruct, context: 8192}
