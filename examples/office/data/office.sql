-- The office's tables and made-up rows. It runs on SQLite and on PostgreSQL.

CREATE TABLE customers (
  id          INTEGER PRIMARY KEY,
  name        TEXT NOT NULL,
  city        TEXT NOT NULL,
  email       TEXT NOT NULL,
  deal_status TEXT NOT NULL CHECK (deal_status IN ('lead', 'offer', 'won', 'lost'))
);

CREATE TABLE invoices (
  number      TEXT PRIMARY KEY,
  customer_id INTEGER NOT NULL REFERENCES customers,
  amount      NUMERIC(10, 2) NOT NULL,
  due         DATE NOT NULL,
  status      TEXT NOT NULL CHECK (status IN ('open', 'paid'))
);

-- Times are local, written as 2026-03-02T09:00, so that they sort as text.
CREATE TABLE appointments (
  customer_id INTEGER NOT NULL REFERENCES customers,
  starts      TEXT PRIMARY KEY,
  ends        TEXT NOT NULL,
  topic       TEXT NOT NULL,
  CONSTRAINT ends_after_start CHECK (ends > starts)
);

INSERT INTO customers VALUES
  (1, 'Meyer Bau GmbH', 'Hamburg', 'buchhaltung@meyer-bau.example', 'offer'),
  (2, 'Meyer Dental', 'Köln', 'praxis@meyer-dental.example', 'offer'),
  (3, 'Schulz & Söhne KG', 'Leipzig', 'info@schulz-soehne.example', 'offer'),
  (4, 'Bäckerei Krüger', 'Bremen', 'kontakt@krueger.example', 'won'),
  (5, 'Northfield Ltd', 'Leeds', 'accounts@northfield.example', 'lead');

INSERT INTO invoices VALUES
  ('R-2026-0098', 1, 640.00, '2026-04-15', 'paid'),
  ('R-2026-0117', 2, 215.40, '2026-05-04', 'paid'),
  ('R-2026-0142', 1, 1250.00, '2026-06-01', 'open'),
  ('R-2026-0151', 3, 4890.90, '2026-06-12', 'open'),
  ('R-2026-0163', 1, 389.50, '2026-06-26', 'open'),
  ('R-2026-0170', 4, 96.20, '2026-07-03', 'open');
