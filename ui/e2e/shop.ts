import type { Page } from "playwright-core";

/** A small database with keys and comments. */
export const shopTables = `
  CREATE TABLE customers (id integer PRIMARY KEY, name text NOT NULL);
  CREATE TABLE orders (id integer PRIMARY KEY, customer_id integer REFERENCES customers, total_cents integer);
  COMMENT ON TABLE orders IS 'One row for each order';
  COMMENT ON COLUMN orders.total_cents IS 'With VAT';
  INSERT INTO customers VALUES (1, 'Meyer'), (2, 'Schulz');
  INSERT INTO orders VALUES (1, 1, 4200), (2, 1, 1337), (3, 2, 900);`;

/** Fills the fields whose labels begin with these words. */
export async function fill(page: Page, fields: Record<string, string>): Promise<void> {
  for (const [label, value] of Object.entries(fields)) {
    await page.getByLabel(new RegExp(`^${label}( \\(.*)?$`)).fill(value);
  }
}

/** Returns a function that gives all that the API has answered the page so far. Streams, which do not end, are left out. */
export function recordAnswers(page: Page): () => Promise<string> {
  const bodies: Promise<string>[] = [];
  page.on("response", (response) => {
    if (response.headers()["content-type"]?.includes("json")) bodies.push(response.text().catch(() => ""));
  });
  return async () => (await Promise.all(bodies)).join("\n");
}
