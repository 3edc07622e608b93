/**
 * Reads `pg_dump`'s custom format, plain SQL, and `pg_dumpall`'s output. A restore fills a new database and swaps the
 * names, so the live one is whole until the backup is.
 */
export const POSTGRESQL = String.raw`
export PGHOST=127.0.0.1 PGPORT=5432 PGCONNECT_TIMEOUT=10
SCRATCH_DATA=$PGDATA

sql() { psql -X -q -t -A -F ' ' -v ON_ERROR_STOP=1 -v VERBOSITY=terse -v live="$DATABASE" -d "$1"; }
is_custom() { [ "$(head -c 5 /backup)" = PGDMP ]; }
has_all() { ! is_custom && starts_with '^-- PostgreSQL database cluster dump'; }

check_backup() {
  if is_custom; then pg_restore -f /dev/null /backup || fail incomplete
  elif has_all; then require_ending '-- PostgreSQL database cluster dump complete'
  elif starts_with '^-- PostgreSQL database dump'; then require_ending '-- PostgreSQL database dump complete'
  else fail format; fi
}

list_databases() { read_backup | sed -n 's/^-- Database "\(.*\)" dump$/\1/p' | grep -v -x template1; }

# The statements of one database, or of a dump that has only one, without those that reach beyond it.
statements_of() {
  read_backup | WANTED=$1 LC_ALL=C awk '
    BEGIN { on = ENVIRON["WANTED"] == "" }
    copying { if (on) print; copying = $0 != "\\."; next }
    /^COPY .* FROM stdin;$/ { copying = 1 }
    /^-- Database ".*" dump$/ { on = $0 == "-- Database \"" ENVIRON["WANTED"] "\" dump" }
    /^\\(connect|restrict|unrestrict|encoding) |^(CREATE|ALTER|DROP|COMMENT ON) DATABASE / { next }
    /^(GRANT|REVOKE|ALTER ROLE) .* (ON|IN) DATABASE / { next }
    on'
}

# Loads the backup's database $2 into $1.
load() {
  if is_custom; then pg_restore --exit-on-error --no-owner --no-acl -d "$1" /backup
  else statements_of "$2" | sql "$1"; fi || fail load
}

# Counts the rows of $1, with the prefix $2 on each name.
count() {
  psql -X -q -t -A -F ' ' -v ON_ERROR_STOP=1 -v prefix="$2" -d "$1" >>/tmp/counts <<'SQL' || fail count
SELECT format('SELECT count(*), %L FROM ONLY %s', :'prefix' || translate(oid::regclass::text, E'\n', ' '), oid::regclass)
FROM pg_class WHERE relkind = 'r' AND relpersistence <> 't'
AND relnamespace NOT IN ('pg_catalog'::regnamespace, 'information_schema'::regnamespace) \gexec
SQL
}

drill_one() {
  echo 'DROP DATABASE IF EXISTS stackhand_drill; CREATE DATABASE stackhand_drill TEMPLATE template0;' | sql template1
  load stackhand_drill "$1"
  count stackhand_drill "$2"
}

drill() {
  check_backup
  begin_drill
  docker-entrypoint.sh postgres -c fsync=off -c full_page_writes=off -c max_wal_size=256MB 2>&1 &
  await pg_isready -q || fail start
  if has_all; then
    read_backup | sed '/^-- Databases$/q' | grep '^CREATE ROLE ' | psql -X -d template1
    forget_errors
    list_databases >/tmp/databases
    [ -z "$SOURCE" ] || grep -q -x -F -e "$SOURCE" /tmp/databases || fail absent
    if [ -n "$SOURCE" ]; then drill_one "$SOURCE"
    else while read -r name <&4; do drill_one "$name" "$name/"; done 4</tmp/databases; fi
  else drill_one; fi
}

dump() { pg_dump --format=custom -f "$1" -d "$DATABASE"; }

# Coolify's dumps have no owners or grants, and no dump is loaded with them. Those of vanished objects just fail.
copy_grants() {
  pg_restore --schema-only -f - "$@" | LC_ALL=C grep -a -E \
    '^(ALTER .* OWNER TO|GRANT|REVOKE|ALTER DEFAULT PRIVILEGES|ALTER DATABASE .* SET|ALTER ROLE .* IN DATABASE) .*;$' |
    psql -X -d "$DATABASE"
}

tidy() {
  sql template1 <<'SQL'
SELECT format('ALTER DATABASE %I ALLOW_CONNECTIONS true', datname) FROM pg_database
WHERE datname = :'live' AND NOT datallowconn \gexec
DROP DATABASE IF EXISTS stackhand_restored;
DROP DATABASE IF EXISTS stackhand_replaced;
SQL
}

restore() {
  check_backup
  if has_all; then list_databases | grep -q -x -F -e "$SOURCE" || fail absent; else SOURCE=; fi
  tidy || fail login
  trap tidy EXIT
  sql template1 <<'SQL' || fail load
SELECT format('CREATE DATABASE %I TEMPLATE template0', :'live')
WHERE NOT EXISTS (SELECT FROM pg_database WHERE datname = :'live') \gexec
SELECT format('CREATE DATABASE stackhand_restored TEMPLATE template0 ENCODING %L LC_COLLATE %L LC_CTYPE %L',
  pg_encoding_to_char(encoding), datcollate, datctype) FROM pg_database WHERE datname = :'live' \gexec
SQL
  load stackhand_restored "$SOURCE"
  count stackhand_restored
  keep_present_data dump
  say data changed
  sql template1 <<'SQL' || fail swap
ALTER DATABASE :"live" ALLOW_CONNECTIONS false;
SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = :'live';
BEGIN;
ALTER DATABASE :"live" RENAME TO stackhand_replaced;
ALTER DATABASE stackhand_restored RENAME TO :"live";
COMMIT;
SQL
  copy_grants /backup
  copy_grants --create "$KEPT"
  forget_errors
  echo 'ANALYZE' | sql "$DATABASE" || fail count
}
`;
