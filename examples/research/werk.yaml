timezone: Europe/Berlin
locale: en
run_code:
  enabled: true
  languages: [python]
  python: .venv    # /usr/bin/python3 -m venv .venv && .venv/bin/pip install -r requirements.txt
  timeout: 60s
knowledge:
  sources:
    company: {description: "Sales targets, meeting notes and how the figures are counted"}
