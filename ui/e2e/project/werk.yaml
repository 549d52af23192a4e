timezone: Europe/Berlin
locale: en
pools:
  accounting: { teams: [accounting], timeout: 72h }
run_code: { enabled: true, languages: [shell] }
