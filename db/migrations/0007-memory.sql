CREATE TABLE lessons (
  id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  created_at timestamptz NOT NULL DEFAULT clock_timestamp(),
  project_id integer NOT NULL DEFAULT current_project() REFERENCES projects,
  family text NOT NULL CONSTRAINT family_is_not_empty CHECK (btrim(family) <> ''),
  created_by text NOT NULL DEFAULT current_actor(),
  status text NOT NULL CONSTRAINT status_is_dead_promising_or_untested CHECK (status IN ('dead', 'promising', 'untested')),
  effect double precision CONSTRAINT effect_is_finite CHECK (abs(effect) < 'infinity'),
  metric text,
  body text NOT NULL,
  CONSTRAINT effect_and_metric_go_together CHECK ((effect IS NULL) = (metric IS NULL))
);
CREATE INDEX ON lessons (project_id, family, id);
COMMENT ON TABLE lessons IS 'What a project believes about a family of ideas. Append-only: the latest row wins. effect is signed.';

CREATE TABLE journal (
  id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  created_at timestamptz NOT NULL DEFAULT now(),
  author text NOT NULL DEFAULT current_actor(),
  line text NOT NULL
    CONSTRAINT line_is_at_most_280_bytes CHECK (octet_length(line) <= 280)
    CONSTRAINT line_is_one_line_of_text CHECK (btrim(line) <> '' AND line !~ '[\n\r]')
);
COMMENT ON TABLE journal IS 'The orchestrator''s notes to itself, one line each. Append-only.';

CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON lessons EXECUTE FUNCTION refuse_change();
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON journal EXECUTE FUNCTION refuse_change();
-- Also for a session that has turned triggers off.
ALTER TABLE lessons ENABLE ALWAYS TRIGGER append_only;
ALTER TABLE journal ENABLE ALWAYS TRIGGER append_only;

-- A text whose words do not fit into one vector is indexed by its beginning.
-- The cost steers the planner to the index: without one, every text is parsed again for each search.
CREATE FUNCTION searchable(words text) RETURNS tsvector LANGUAGE plpgsql IMMUTABLE COST 100000 AS $$
BEGIN
  RETURN to_tsvector('english', words);
EXCEPTION WHEN program_limit_exceeded THEN
  RETURN to_tsvector('english', left(words, 50000));
END $$;

CREATE TABLE documents (
  id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  created_at timestamptz NOT NULL DEFAULT now(),
  project_id integer NOT NULL DEFAULT current_project() REFERENCES projects,
  path text,
  hash text NOT NULL,
  title text NOT NULL,
  body text NOT NULL CONSTRAINT body_is_at_most_1_mb CHECK (octet_length(body) <= 1048576),
  commit_sha text,
  created_by text NOT NULL DEFAULT current_actor()
);
-- Not unique: the daemon would then have to wait for an agent's open transaction.
CREATE INDEX ON documents (project_id, hash);
COMMENT ON TABLE documents IS 'Reports, logs and notes, one row a version. Every agent can read them.';

CREATE FUNCTION hash_document() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  NEW.hash := encode(sha256(convert_to(NEW.body, 'UTF8')), 'hex');
  NEW.title := coalesce(NEW.title, NEW.path);
  IF EXISTS (
    SELECT FROM public.documents WHERE project_id = NEW.project_id AND hash = NEW.hash AND path IS NOT DISTINCT FROM NEW.path
  ) THEN
    RETURN NULL;
  END IF;
  RETURN NEW;
END $$;

CREATE TRIGGER content_is_the_key BEFORE INSERT ON documents FOR EACH ROW EXECUTE FUNCTION hash_document();

CREATE VIEW documents_fts AS SELECT *, searchable(title || ' ' || body) AS search FROM documents;
CREATE INDEX documents_search ON documents USING gin (searchable(title || ' ' || body));
COMMENT ON VIEW documents_fts IS 'documents, with an indexed and stemmed search column.';

CREATE VIEW ideas_fts AS SELECT *,
  searchable(title || ' ' || coalesce(hypothesis, '') || ' ' || coalesce(plan, '') || ' ' || coalesce(family, '')) AS search
FROM ideas;
CREATE INDEX ideas_search ON ideas USING gin (
  searchable(title || ' ' || coalesce(hypothesis, '') || ' ' || coalesce(plan, '') || ' ' || coalesce(family, '')));
COMMENT ON VIEW ideas_fts IS 'ideas, with an indexed and stemmed search column.';

CREATE VIEW comments_fts AS SELECT *, searchable(body) AS search FROM comments;
CREATE INDEX comments_search ON comments USING gin (searchable(body));
COMMENT ON VIEW comments_fts IS 'comments, with an indexed and stemmed search column.';

CREATE INDEX ON projects (repo);
-- Without these two, a project's progress and yield read the runs and submissions of every campaign.
CREATE INDEX ON submissions (project_id) INCLUDE (run_id, candidate_id, merge_id) WHERE kept;
CREATE INDEX ON runs (idea_id) INCLUDE (id) WHERE counts;

CREATE TRIGGER event AFTER INSERT ON lessons FOR EACH ROW EXECUTE FUNCTION record_event('lesson', 'written', 'family', 'status');
CREATE TRIGGER event AFTER INSERT ON documents FOR EACH ROW EXECUTE FUNCTION record_event('document', 'added', 'path');

ALTER TABLE lessons ENABLE ROW LEVEL SECURITY;
ALTER TABLE documents ENABLE ROW LEVEL SECURITY;
CREATE POLICY read ON lessons FOR SELECT USING (true);
CREATE POLICY read ON documents FOR SELECT USING (true);
CREATE POLICY teach ON lessons FOR INSERT WITH CHECK (
  project_id = current_project() AND created_by = current_actor() AND (current_agent()).kind = 'watchdog');
CREATE POLICY file ON documents FOR INSERT WITH CHECK (project_id = current_project() AND created_by = current_actor());

DO $$
DECLARE
  prefix text := (SELECT 'pawl_' || id FROM installation);
BEGIN
  EXECUTE format($grants$
    GRANT SELECT ON lessons, journal, documents, documents_fts, ideas_fts, comments_fts TO %1$I;
    GRANT INSERT (project_id, family, created_by, status, effect, metric, body) ON lessons TO %2$I;
    GRANT INSERT (project_id, path, hash, title, body, commit_sha, created_by) ON documents TO %2$I;
  $grants$, prefix || '_reader', prefix || '_agent');
END $$;
