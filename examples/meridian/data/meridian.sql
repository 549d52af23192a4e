-- Meridian is a fictional engineering consultancy; all names and figures are invented.
CREATE TABLE projects (
  id TEXT PRIMARY KEY,
  phase TEXT NOT NULL,
  lead TEXT NOT NULL,
  hours_budgeted INTEGER NOT NULL,
  hours_used INTEGER NOT NULL,
  deadline TEXT NOT NULL
);
CREATE TABLE permits (
  project_id TEXT NOT NULL REFERENCES projects,
  kind TEXT NOT NULL,
  status TEXT NOT NULL
);
CREATE TABLE invoices (
  number TEXT PRIMARY KEY,
  project_id TEXT NOT NULL REFERENCES projects,
  amount_usd INTEGER NOT NULL,
  paid INTEGER NOT NULL
);

INSERT INTO projects VALUES
  ('MEG-2024-0233', 'closeout', 'Ines Duarte', 900, 884, '2026-10-16'),
  ('MEG-2024-0310', 'construction', 'Tom Becker', 3200, 2710, '2027-02-26'),
  ('MEG-2025-0088', 'construction', 'Priya Nair', 2100, 2240, '2026-12-18'),
  ('MEG-2025-0417', 'permitting', 'Jonas Weber', 1500, 1130, '2027-03-31'),
  ('MEG-2026-0057', 'design', 'Mara Okafor', 760, 395, '2026-11-30'),
  ('MEG-2026-0142', 'design', 'Priya Nair', 1200, 640, '2027-01-29'),
  ('MEG-2026-0201', 'survey', 'Tom Becker', 400, 72, '2027-05-14');

INSERT INTO permits VALUES
  ('MEG-2024-0233', 'building', 'approved'),
  ('MEG-2024-0310', 'building', 'approved'),
  ('MEG-2024-0310', 'road closure', 'expired'),
  ('MEG-2025-0088', 'building', 'approved'),
  ('MEG-2025-0417', 'building', 'in review'),
  ('MEG-2025-0417', 'environmental', 'approved'),
  ('MEG-2026-0057', 'stormwater', 'in review'),
  ('MEG-2026-0142', 'environmental', 'submitted'),
  ('MEG-2026-0201', 'grading', 'not submitted');

INSERT INTO invoices VALUES
  ('INV-1041', 'MEG-2024-0233', 128000, 1),
  ('INV-1077', 'MEG-2024-0310', 240000, 1),
  ('INV-1163', 'MEG-2024-0310', 86500, 0),
  ('INV-1102', 'MEG-2025-0088', 190000, 1),
  ('INV-1170', 'MEG-2025-0088', 72400, 0),
  ('INV-1125', 'MEG-2025-0417', 141000, 1),
  ('INV-1158', 'MEG-2026-0057', 48200, 0),
  ('INV-1149', 'MEG-2026-0142', 52000, 1),
  ('INV-1181', 'MEG-2026-0142', 31500, 0),
  ('INV-1186', 'MEG-2026-0201', 9800, 0);
