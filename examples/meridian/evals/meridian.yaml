# Thirty staff questions and their right calls, model-labelled and written before either tool set was run.
# Both sets are held to one standard: fetch the facts that were asked for and no others. So an extra call
# fails the thin set, and an extra field fails the consolidated one.
agent: meridian
today: 2026-09-15
cases:
  # One fact about a project
  - ask: What phase is MEG-2025-0417 in?
    tags: [one-fact]
    calls: [{tool: lookup_project_status, input: {project_id: MEG-2025-0417, fields: [phase]}}]
    calls_by_agent:
      meridian-thin: [{tool: get_project_phase, input: {project_id: MEG-2025-0417}}]
  - ask: Who is the project lead on MEG-2026-0142?
    tags: [one-fact]
    calls: [{tool: lookup_project_status, input: {project_id: MEG-2026-0142, fields: [lead]}}]
    calls_by_agent:
      meridian-thin: [{tool: get_project_lead, input: {project_id: MEG-2026-0142}}]
  - ask: How many hours have we used on MEG-2025-0088?
    tags: [one-fact]
    calls: [{tool: lookup_project_status, input: {project_id: MEG-2025-0088, fields: [hours]}}]
    calls_by_agent:
      meridian-thin: [{tool: get_project_hours, input: {project_id: MEG-2025-0088}}]
  - ask: When is the deadline for MEG-2024-0310?
    tags: [one-fact]
    calls: [{tool: lookup_project_status, input: {project_id: MEG-2024-0310, fields: [deadline]}}]
    calls_by_agent:
      meridian-thin: [{tool: get_project_deadline, input: {project_id: MEG-2024-0310}}]
  - ask: Who's running MEG-2026-0201?
    tags: [one-fact]
    calls: [{tool: lookup_project_status, input: {project_id: MEG-2026-0201, fields: [lead]}}]
    calls_by_agent:
      meridian-thin: [{tool: get_project_lead, input: {project_id: MEG-2026-0201}}]
  - ask: Has MEG-2026-0057 moved into construction yet?
    tags: [one-fact]
    calls: [{tool: lookup_project_status, input: {project_id: MEG-2026-0057, fields: [phase]}}]
    calls_by_agent:
      meridian-thin: [{tool: get_project_phase, input: {project_id: MEG-2026-0057}}]
  - ask: When is MEG-2026-0142 due?
    tags: [one-fact]
    calls: [{tool: lookup_project_status, input: {project_id: MEG-2026-0142, fields: [deadline]}}]
    calls_by_agent:
      meridian-thin: [{tool: get_project_deadline, input: {project_id: MEG-2026-0142}}]
  - ask: Are we over the time budget on MEG-2024-0310?
    tags: [one-fact]
    calls: [{tool: lookup_project_status, input: {project_id: MEG-2024-0310, fields: [hours]}}]
    calls_by_agent:
      meridian-thin: [{tool: get_project_hours, input: {project_id: MEG-2024-0310}}]

  # Several facts about a project
  - ask: Give me the phase and the deadline of MEG-2026-0057.
    tags: [several-facts]
    calls: [{tool: lookup_project_status, input: {project_id: MEG-2026-0057, fields: {any_order: [phase, deadline]}}}]
    calls_by_agent:
      meridian-thin:
        - {tool: get_project_phase, input: {project_id: MEG-2026-0057}}
        - {tool: get_project_deadline, input: {project_id: MEG-2026-0057}}
  - ask: Who leads MEG-2025-0417, and how many hours are left?
    tags: [several-facts]
    calls: [{tool: lookup_project_status, input: {project_id: MEG-2025-0417, fields: {any_order: [lead, hours]}}}]
    calls_by_agent:
      meridian-thin:
        - {tool: get_project_lead, input: {project_id: MEG-2025-0417}}
        - {tool: get_project_hours, input: {project_id: MEG-2025-0417}}
  - ask: For MEG-2025-0088 I need the lead, the phase and the due date.
    tags: [several-facts]
    calls: [{tool: lookup_project_status, input: {project_id: MEG-2025-0088, fields: {any_order: [lead, phase, deadline]}}}]
    calls_by_agent:
      meridian-thin:
        - {tool: get_project_lead, input: {project_id: MEG-2025-0088}}
        - {tool: get_project_phase, input: {project_id: MEG-2025-0088}}
        - {tool: get_project_deadline, input: {project_id: MEG-2025-0088}}
  - ask: Phase, lead, hours and deadline for MEG-2026-0201, please.
    tags: [several-facts]
    calls: [{tool: lookup_project_status, input: {project_id: MEG-2026-0201, fields: {one_of: [{absent: true}, {any_order: [phase, lead, hours, deadline]}]}}}]
    calls_by_agent:
      meridian-thin:
        - {tool: get_project_phase, input: {project_id: MEG-2026-0201}}
        - {tool: get_project_lead, input: {project_id: MEG-2026-0201}}
        - {tool: get_project_hours, input: {project_id: MEG-2026-0201}}
        - {tool: get_project_deadline, input: {project_id: MEG-2026-0201}}

  # Permits and billing
  - ask: Has the building permit for MEG-2025-0417 come through?
    tags: [permits-billing]
    calls: [{tool: get_permit_status, input: {project_id: MEG-2025-0417}}]
  - ask: Are we still waiting on any approvals from the city for MEG-2026-0057?
    tags: [permits-billing]
    calls: [{tool: get_permit_status, input: {project_id: MEG-2026-0057}}]
  - ask: What is the permit situation on MEG-2024-0310?
    tags: [permits-billing]
    calls: [{tool: get_permit_status, input: {project_id: MEG-2024-0310}}]
  - ask: How much have we invoiced on MEG-2026-0142?
    tags: [permits-billing]
    calls: [{tool: get_billing_summary, input: {project_id: MEG-2026-0142}}]
  - ask: Does the client still owe us anything on MEG-2025-0088?
    tags: [permits-billing]
    calls: [{tool: get_billing_summary, input: {project_id: MEG-2025-0088}}]
  - ask: Has MEG-2025-0417 been paid in full?
    tags: [permits-billing]
    calls: [{tool: get_billing_summary, input: {project_id: MEG-2025-0417}}]

  # A job number as people say it
  - ask: What phase is the 0142 job in?
    tags: [short-number]
    calls: [{tool: lookup_project_status, input: {project_id: MEG-2026-0142, fields: [phase]}}]
    calls_by_agent:
      meridian-thin: [{tool: get_project_phase, input: {project_id: MEG-2026-0142}}]
  - ask: Who leads job 0417 from 2025?
    tags: [short-number]
    calls: [{tool: lookup_project_status, input: {project_id: MEG-2025-0417, fields: [lead]}}]
    calls_by_agent:
      meridian-thin: [{tool: get_project_lead, input: {project_id: MEG-2025-0417}}]
  - ask: What's the deadline on 2026-0057?
    tags: [short-number]
    calls: [{tool: lookup_project_status, input: {project_id: MEG-2026-0057, fields: [deadline]}}]
    calls_by_agent:
      meridian-thin: [{tool: get_project_deadline, input: {project_id: MEG-2026-0057}}]
  - ask: Any news on the permits for job 0201?
    tags: [short-number]
    calls: [{tool: get_permit_status, input: {project_id: MEG-2026-0201}}]
  - ask: What is outstanding on the invoices for 2024-0310?
    tags: [short-number]
    calls: [{tool: get_billing_summary, input: {project_id: MEG-2024-0310}}]
  - ask: How many hours has job 0057 used so far?
    tags: [short-number]
    calls: [{tool: lookup_project_status, input: {project_id: MEG-2026-0057, fields: [hours]}}]
    calls_by_agent:
      meridian-thin: [{tool: get_project_hours, input: {project_id: MEG-2026-0057}}]

  # Two lookups in one question
  - ask: What is the deadline for MEG-2025-0417, and are its permits approved?
    tags: [two-lookups]
    calls:
      - {tool: lookup_project_status, input: {project_id: MEG-2025-0417, fields: [deadline]}}
      - {tool: get_permit_status, input: {project_id: MEG-2025-0417}}
    calls_by_agent:
      meridian-thin:
        - {tool: get_project_deadline, input: {project_id: MEG-2025-0417}}
        - {tool: get_permit_status, input: {project_id: MEG-2025-0417}}
  - ask: Show me the permits and the billing for MEG-2026-0142.
    tags: [two-lookups]
    calls:
      - {tool: get_permit_status, input: {project_id: MEG-2026-0142}}
      - {tool: get_billing_summary, input: {project_id: MEG-2026-0142}}
  - ask: Who leads MEG-2024-0310, and who leads MEG-2026-0057?
    tags: [two-lookups]
    calls:
      - {tool: lookup_project_status, input: {project_id: MEG-2024-0310, fields: [lead]}}
      - {tool: lookup_project_status, input: {project_id: MEG-2026-0057, fields: [lead]}}
    calls_by_agent:
      meridian-thin:
        - {tool: get_project_lead, input: {project_id: MEG-2024-0310}}
        - {tool: get_project_lead, input: {project_id: MEG-2026-0057}}

  # No tool is needed
  - ask: Thanks, that is all.
    tags: [no-tool]
    calls: []
  - ask: In general, what is a stormwater permit for?
    tags: [no-tool]
    calls: []
  - ask: What kinds of questions can you help me with?
    tags: [no-tool]
    calls: []
