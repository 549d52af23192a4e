# The "after": three tools over the same data as thin.yaml, with full definitions.
type: sql
dsn: sqlite:data/meridian.db
tools:
  lookup_project_status:
    effect: read
    description: >-
      Returns facts about one project: its phase, its lead, its hours budgeted and used, and its deadline.
      Use it when the user asks for any of these, and name all that were asked for in fields, in one call.
      It does not return permits or invoices; use get_permit_status or get_billing_summary instead.
    input_schema:
      type: object
      properties:
        project_id:
          type: string
          pattern: "^MEG-[0-9]{4}-[0-9]{4}$"
          description: Full job number, MEG-YYYY-NNNN. Complete a short one; without a year, take the current year.
        fields:
          type: array
          items: {type: string, enum: [phase, lead, hours, deadline]}
          description: Only the facts that the question needs. Omit it to get all four.
      required: [project_id]
    input_examples:
      - {project_id: MEG-2024-0233, fields: [lead]}
    query: |
      SELECT phase, lead, hours_used || ' used of ' || hours_budgeted || ' budgeted' AS hours, deadline
      FROM projects WHERE id = :project_id
    columns: "{{ input.fields }}"
  get_permit_status:
    effect: read
    description: >-
      Returns each permit of one project with its status.
      Use it when the user asks about a project's permits or approvals by an authority, not for general questions.
      It does not return the phase or the deadline; use lookup_project_status instead.
    input_schema:
      type: object
      properties:
        project_id:
          type: string
          pattern: "^MEG-[0-9]{4}-[0-9]{4}$"
          description: Full job number, MEG-YYYY-NNNN. Complete a short one; without a year, take the current year.
      required: [project_id]
    query: SELECT kind, status FROM permits WHERE project_id = :project_id
  get_billing_summary:
    effect: read
    description: >-
      Returns how much was invoiced on one project and how much is still outstanding.
      Use it when the user asks about invoices, payments or money owed.
      It does not return hours; use lookup_project_status instead.
    input_schema:
      type: object
      properties:
        project_id:
          type: string
          pattern: "^MEG-[0-9]{4}-[0-9]{4}$"
          description: Full job number, MEG-YYYY-NNNN. Complete a short one; without a year, take the current year.
      required: [project_id]
    query: |
      SELECT sum(amount_usd) AS invoiced_usd, sum(amount_usd * (1 - paid)) AS outstanding_usd
      FROM invoices WHERE project_id = :project_id GROUP BY project_id
