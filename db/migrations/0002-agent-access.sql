-- An agent's identity is its login. Nothing that it can set has a part in it.
-- The collation is named because session_user brings its own, which the index on login does not serve.
CREATE FUNCTION current_agent() RETURNS workers
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = public, pg_temp AS $$
  SELECT * FROM workers WHERE login = session_user::text COLLATE "default" AND ended_at IS NULL
$$;

CREATE FUNCTION current_project() RETURNS integer LANGUAGE sql STABLE AS $$
  SELECT (public.current_agent()).project_id
$$;

-- People share one login, so for them the name only signs.
CREATE FUNCTION current_actor() RETURNS text
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = public, pg_temp AS $$
  SELECT coalesce(
    (SELECT kind || '#' || id FROM workers WHERE login = session_user::text COLLATE "default"),
    nullif(current_setting('pawl.actor', true), ''),
    'human')
$$;

ALTER TABLE ideas ALTER project_id SET DEFAULT current_project(), ALTER created_by SET DEFAULT current_actor();
ALTER TABLE comments ALTER project_id SET DEFAULT current_project(), ALTER author SET DEFAULT current_actor();
ALTER TABLE workers ALTER project_id SET DEFAULT current_project(), ALTER requested_by SET DEFAULT current_actor();
ALTER TABLE trials ALTER project_id SET DEFAULT current_project(), ALTER worker_id SET DEFAULT (current_agent()).id;

ALTER TABLE ideas ENABLE ROW LEVEL SECURITY;
ALTER TABLE idea_links ENABLE ROW LEVEL SECURITY;
ALTER TABLE comments ENABLE ROW LEVEL SECURITY;
ALTER TABLE trials ENABLE ROW LEVEL SECURITY;

CREATE POLICY read ON ideas FOR SELECT USING (true);
CREATE POLICY read ON idea_links FOR SELECT USING (true);
CREATE POLICY read ON comments FOR SELECT USING (true);
CREATE POLICY read ON trials FOR SELECT USING (true);

CREATE POLICY file ON ideas FOR INSERT WITH CHECK (
  project_id = current_project() AND created_by = current_actor() AND CASE (current_agent()).files
    WHEN 'ideas' THEN status IN ('seed', 'proposed', 'ready')
    WHEN 'seeds' THEN status = 'seed'
    ELSE false END);

-- Only seeds, which the daemon never writes: an agent cannot hold a row lock that the daemon needs.
CREATE POLICY develop ON ideas FOR UPDATE
  USING (project_id = current_project() AND status = 'seed' AND (current_agent()).files = 'ideas')
  WITH CHECK (status IN ('seed', 'proposed', 'ready', 'rejected'));

CREATE POLICY link ON idea_links FOR INSERT WITH CHECK (
  (current_agent()).files = 'ideas'
  AND EXISTS (SELECT FROM ideas WHERE id = idea_id AND created_by = current_actor()));

CREATE POLICY comment ON comments FOR INSERT WITH CHECK (project_id = current_project() AND author = current_actor());

CREATE POLICY request ON trials FOR INSERT WITH CHECK (project_id = current_project());
CREATE POLICY collect ON trials FOR UPDATE USING (worker_id = (current_agent()).id AND finished_at IS NOT NULL);

-- Roles belong to the whole cluster, so their names carry the installation's id.
DO $$
DECLARE
  reader text := (SELECT 'pawl_' || id || '_reader' FROM installation);
  agent text := (SELECT 'pawl_' || id || '_agent' FROM installation);
BEGIN
  EXECUTE format($grants$
    CREATE ROLE %1$I ROLE CURRENT_USER;
    CREATE ROLE %2$I IN ROLE %1$I;
    REVOKE ALL ON DATABASE %3$I FROM PUBLIC;
    REVOKE CREATE ON SCHEMA public FROM PUBLIC;
    GRANT CONNECT ON DATABASE %3$I TO %1$I;
    GRANT SELECT ON projects, evaluators, candidates, heads, ideas, idea_links, runs, submissions, judgements,
      measurements, workers, trials, comments, events TO %1$I;
    GRANT INSERT (project_id, title, hypothesis, plan, family, track, status, priority, harness, base_candidate_id,
        max_runs, provenance, created_by),
      UPDATE (title, hypothesis, plan, family, track, status, priority, harness, base_candidate_id)
      ON ideas TO %2$I;
    GRANT INSERT (idea_id, target_id, kind) ON idea_links TO %2$I;
    GRANT INSERT (project_id, target_kind, target_id, author, kind, body, priority) ON comments TO %2$I;
    GRANT INSERT (project_id, tree_sha), UPDATE (collected) ON trials TO %2$I;
  $grants$, reader, agent, current_database());
END $$;
