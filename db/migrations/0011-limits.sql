-- A trigger and no CHECK: it can name the cure, it spares older rows, and it cuts the daemon's texts, which must not fail.
-- The arguments are the columns.
CREATE FUNCTION limit_texts() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
  fields jsonb := to_jsonb(NEW);
  name text;
BEGIN
  FOREACH name IN ARRAY TG_ARGV LOOP
    CONTINUE WHEN coalesce(octet_length(fields ->> name), 0) <= 262144 OR fields -> name = to_jsonb(OLD) -> name;
    IF public.current_actor() <> 'daemon' THEN
      RAISE '%.% has % KB, and the limit is 256 KB. Shorten it, or put the long part in a file and name that.',
        TG_TABLE_NAME, name, ceil(octet_length(fields ->> name) / 1024.0);
    END IF;
    -- A character has up to four bytes.
    NEW := jsonb_populate_record(NEW, jsonb_build_object(name, left(fields ->> name, 65000) || ' [cut]'));
  END LOOP;
  RETURN NEW;
END $$;

DO $$
DECLARE
  limited record;
BEGIN
  FOR limited IN SELECT * FROM (VALUES
    ('comments', ARRAY['body']),
    ('ideas', ARRAY['title', 'hypothesis', 'plan', 'family', 'provenance']),
    ('lessons', ARRAY['body', 'metric']),
    ('techniques', ARRAY['title', 'mechanism', 'url']),
    ('workers', ARRAY['reason'])
  ) AS tables (name, columns) LOOP
    EXECUTE format(
      'CREATE TRIGGER limit_texts BEFORE INSERT OR UPDATE OF %2$s ON %1$I FOR EACH ROW
        WHEN (greatest(octet_length(NEW.%3$s)) > 262144) EXECUTE FUNCTION limit_texts(%2$s)',
      limited.name, array_to_string(limited.columns, ', '), array_to_string(limited.columns, '), octet_length(NEW.'));
  END LOOP;
END $$;
