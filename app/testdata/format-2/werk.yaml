timezone: Europe/Berlin
server: {url: "http://werk.example.com"}
models:
  strict: {provider: anthropic, model: claude-sonnet-5-6, base_url: "${MODEL_URL}", api_key: not-a-real-key}
  small:
    provider: anthropic
    model: claude-sonnet-5-6
    base_url: ${MODEL_URL}
    api_key: not-a-real-key
    context: 4000
    max_output: 1000
  spent:
    provider: anthropic
    model: claude-opus-5-6
    base_url: ${SERVICES_URL}/spent
    api_key: not-a-real-key
    fallback: strict
pools:
  accounting: {teams: [accounting], notify: {webhook: "${SERVICES_URL}/notices"}}
knowledge:
  embeddings: {base_url: "${SERVICES_URL}/v1", model: vowels, price: 1}
