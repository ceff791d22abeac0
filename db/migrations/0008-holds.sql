CREATE TABLE holds (
  project_id integer NOT NULL REFERENCES projects,
  key text NOT NULL,
  reason text NOT NULL,
  PRIMARY KEY (project_id, key)
);
COMMENT ON TABLE holds IS 'While a project has a row here, no agent starts. The daemon removes it when its cause has gone.';

DO $$
BEGIN
  EXECUTE format('GRANT SELECT ON holds TO %I', (SELECT 'pawl_' || id || '_reader' FROM installation));
END $$;
