-- A few appointments in the coming days, for SQLite.

INSERT INTO appointments VALUES
  (3, date('now', '+1 day', 'weekday 2') || 'T10:00', date('now', '+1 day', 'weekday 2') || 'T11:00', 'Discuss the offer'),
  (1, date('now', '+1 day', 'weekday 2') || 'T14:00', date('now', '+1 day', 'weekday 2') || 'T15:30', 'Site visit'),
  (5, date('now', '+1 day', 'weekday 4') || 'T09:00', date('now', '+1 day', 'weekday 4') || 'T09:30', 'First call');
