pools:
  accounting: {teams: [accounting]}
