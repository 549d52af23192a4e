type: sql
dsn: sqlite:data/billing.db
tools:
  count_bills: {effect: read, description: Counts the bills., query: SELECT count(*) AS n FROM invoices}
  count_credits: {effect: read, description: Counts the credits., query: SELECT count(*) AS n FROM invoices}
  count_debts: {effect: read, description: Counts the debts., query: SELECT count(*) AS n FROM invoices}
  count_fees: {effect: read, description: Counts the fees., query: SELECT count(*) AS n FROM invoices}
  count_fines: {effect: read, description: Counts the fines., query: SELECT count(*) AS n FROM invoices}
  count_gifts: {effect: read, description: Counts the gifts., query: SELECT count(*) AS n FROM invoices}
  count_loans: {effect: read, description: Counts the loans., query: SELECT count(*) AS n FROM invoices}
  count_rents: {effect: read, description: Counts the rents., query: SELECT count(*) AS n FROM invoices}
  count_taxes: {effect: read, description: Counts the taxes., query: SELECT count(*) AS n FROM invoices}
  count_wages: {effect: read, description: Counts the wages., query: SELECT count(*) AS n FROM invoices}
