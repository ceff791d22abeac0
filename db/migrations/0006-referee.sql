-- The holdout is an evaluator of its own, whose rows agents cannot see.
ALTER TABLE evaluators
  ADD suite text NOT NULL DEFAULT 'main' CHECK (suite IN ('main', 'holdout')),
  ADD noise jsonb NOT NULL DEFAULT '{}';
ALTER TABLE measurements ADD suite text NOT NULL DEFAULT 'main' CHECK (suite IN ('main', 'holdout'));
ALTER TABLE projects ADD holdout_id integer REFERENCES evaluators;
CREATE INDEX ON measurements (evaluator_id, id);

-- The baseline's evaluations so far, by key. They become measurements if the project is registered.
ALTER TABLE registrations ADD evaluations jsonb NOT NULL DEFAULT '{}';

ALTER TABLE submissions DROP CONSTRAINT submissions_kind_check,
  ADD CHECK (kind IN ('commit', 'remeasure', 'ruling', 'audit'));

CREATE TABLE audits (
  id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  created_at timestamptz NOT NULL DEFAULT now(),
  project_id integer NOT NULL REFERENCES projects,
  submission_id integer NOT NULL REFERENCES submissions,
  head_id integer NOT NULL REFERENCES candidates,
  baseline_id integer NOT NULL REFERENCES candidates,
  evaluator_id integer NOT NULL REFERENCES evaluators,
  suite text NOT NULL CHECK (suite IN ('main', 'holdout')),
  metric text NOT NULL,
  pairs integer NOT NULL,
  baseline double precision,
  head double precision,
  gain double precision,
  low double precision,
  high double precision,
  error text
);
CREATE INDEX ON audits (head_id);
COMMENT ON TABLE audits IS 'The head against the baseline, measured afresh at a stop. gain is positive when better; low and high are its interval.';

ALTER TABLE evaluators ENABLE ROW LEVEL SECURITY;
ALTER TABLE measurements ENABLE ROW LEVEL SECURITY;
ALTER TABLE audits ENABLE ROW LEVEL SECURITY;
CREATE POLICY read ON evaluators FOR SELECT USING (suite = 'main');
CREATE POLICY read ON measurements FOR SELECT USING (suite = 'main');
CREATE POLICY read ON audits FOR SELECT USING (suite = 'main');

DO $$
BEGIN
  EXECUTE format('GRANT SELECT ON audits TO %I', (SELECT 'pawl_' || id || '_reader' FROM installation));
END $$;
