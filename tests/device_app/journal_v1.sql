PRAGMA user_version = 1;
CREATE TABLE presses (id INTEGER PRIMARY KEY, time, action, outcome, verdict, confidence, look,
  fault, latency_ms, queue_ms, capture_ms, caption_ms, voice_ms, release_ms, output_ms, cpu_s,
  memory_mb, charge_mah, charge_method, spoken);
INSERT INTO presses VALUES
  (1, '2026-03-01T09:00:00.000+00:00', 'describe', 'spoken', 'sure', 0.9, 'glance', NULL,
   300.0, 1.0, 70.0, 200.0, 15.0, 0.0, 14.0, 0.6, 150.0, 0.08, 'adc_current', '=1+1'),
  (2, '2026-03-01T09:01:00.000+00:00', 'describe', 'spoken', 'maybe', 0.6, 'close', NULL,
   500.0, 1.0, 70.0, 400.0, 15.0, 0.0, 14.0, 1.2, 150.0, NULL, 'not_on_battery', NULL),
  (3, '2026-03-02T10:00:00.000+00:00', 'describe', 'cancelled', NULL, NULL, NULL, NULL,
   NULL, 1.0, NULL, NULL, NULL, NULL, NULL, 0.0, 150.0, NULL, 'unknown', NULL);
