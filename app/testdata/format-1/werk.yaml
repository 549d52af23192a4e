timezone: Europe/Berlin
models:
  strict: {provider: anthropic, model: claude-sonnet-5-6, base_url: "${MODEL_URL}", api_key: not-a-real-key}
