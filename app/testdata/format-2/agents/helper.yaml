description: Does small jobs.
model: spent
callable: true
