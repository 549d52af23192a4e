-- For SQLite and PostgreSQL. The firms and their numbers are made up.
CREATE TABLE suppliers (
  id INTEGER PRIMARY KEY,
  name TEXT NOT NULL,
  tax_id TEXT NOT NULL UNIQUE, -- the VAT ID or else the tax number, without spaces
  iban TEXT NOT NULL,
  email TEXT NOT NULL
);
CREATE TABLE orders (
  supplier INTEGER NOT NULL REFERENCES suppliers,
  number TEXT NOT NULL,
  total NUMERIC(14, 2) NOT NULL,
  PRIMARY KEY (supplier, number)
);
CREATE TABLE bookings (
  supplier INTEGER NOT NULL REFERENCES suppliers,
  kind TEXT NOT NULL,
  number TEXT NOT NULL CHECK (number <> ''),
  issued DATE NOT NULL,
  order_number TEXT NOT NULL,
  iban TEXT NOT NULL,
  currency TEXT NOT NULL,
  total NUMERIC(14, 2) NOT NULL,
  PRIMARY KEY (supplier, number)
);

INSERT INTO suppliers VALUES
  (1, 'Nordholz GmbH', 'DE000000011', 'DE89370400440532013000', 'billing@nordholz.example'),
  (2, 'Papier Klein', 'DE000000022', 'DE02120300000000202051', 'office@papier-klein.example');
INSERT INTO orders VALUES (1, 'PO-1041', 1190.00), (1, 'PO-1043', 9000.00), (2, 'PO-1042', 250.00);
