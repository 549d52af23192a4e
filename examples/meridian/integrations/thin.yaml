# The "before": six one-line tools, written badly on purpose. `werk lint` says what is wrong with them.
type: sql
dsn: sqlite:data/meridian.db
tools:
  get_project_phase:
    effect: read
    description: Gets the phase of a project.
    input_schema:
      type: object
      properties:
        project_id: {type: string}
      required: [project_id]
    query: SELECT phase FROM projects WHERE id = :project_id
  get_project_lead:
    effect: read
    description: Gets the lead of a project.
    input_schema:
      type: object
      properties:
        project_id: {type: string}
      required: [project_id]
    query: SELECT lead FROM projects WHERE id = :project_id
  get_project_hours:
    effect: read
    description: Gets the hours of a project.
    input_schema:
      type: object
      properties:
        project_id: {type: string}
      required: [project_id]
    query: SELECT hours_budgeted, hours_used FROM projects WHERE id = :project_id
  get_project_deadline:
    effect: read
    description: Gets the deadline of a project.
    input_schema:
      type: object
      properties:
        project_id: {type: string}
      required: [project_id]
    query: SELECT deadline FROM projects WHERE id = :project_id
  get_permit_status:
    effect: read
    description: Gets the permit status of a project.
    input_schema:
      type: object
      properties:
        project_id: {type: string}
      required: [project_id]
    query: SELECT kind, status FROM permits WHERE project_id = :project_id
  get_billing_summary:
    effect: read
    description: Gets the billing summary of a project.
    input_schema:
      type: object
      properties:
        project_id: {type: string}
      required: [project_id]
    query: |
      SELECT sum(amount_usd) AS invoiced_usd, sum(amount_usd * (1 - paid)) AS outstanding_usd
      FROM invoices WHERE project_id = :project_id GROUP BY project_id
