ALTER TABLE workers
  ADD unpriced jsonb,
  ADD retry_at timestamptz,
  ADD resumes_id integer REFERENCES workers,
  ADD inherits_commits boolean NOT NULL DEFAULT false;
CREATE INDEX ON workers (project_id) WHERE unpriced IS NOT NULL;
COMMENT ON COLUMN workers.unpriced IS 'The tokens that usd leaves out, for each model that had no price.';
COMMENT ON COLUMN workers.retry_at IS 'When its provider said that it would serve again.';
COMMENT ON COLUMN workers.resumes_id IS 'The interrupted agent whose work it goes on with, in the same session if it can.';
COMMENT ON COLUMN workers.inherits_commits IS 'Its attempt had made commits before it was interrupted.';
