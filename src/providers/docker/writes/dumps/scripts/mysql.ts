/**
 * Reads the dumps of MySQL and MariaDB, of one database or of all. A restore drops tables and views, and not the
 * database, because Coolify's dumps leave out its routines and events.
 */
export const MYSQL = String.raw`
SCRATCH_DATA=/var/lib/mysql
# MariaDB 11 has no programs with MySQL's names.
CLIENT=$(command -v mariadb || command -v mysql)
DUMP=$(command -v mariadb-dump || command -v mysqldump)
TICK=$(printf '\140')

sql() { "$CLIENT" -h 127.0.0.1 -u root --batch --raw --skip-column-names --default-character-set=utf8mb4 --max-allowed-packet=1G "$@"; }
has_all() { read_backup 2>/dev/null | head -n 40 | grep -a -q '^-- Current Database: '; }

check_backup() {
  starts_with '^-- (MySQL|MariaDB) dump' || fail format
  require_ending '-- Dump completed'
}

list_databases() {
  read_backup | sed -n 's/^-- Current Database: .\(.*\).$/\1/p' | grep -v -x -e mysql -e sys | sort -u
}

# The statements of one database, or of a dump that has only one, without those that reach beyond it.
statements_of() {
  read_backup | WANTED="-- Current Database: $TICK$1$TICK" LC_ALL=C awk '
    BEGIN { on = 1 }
    /^-- Current Database: / { on = $0 == ENVIRON["WANTED"] }
    /^(USE|(CREATE|ALTER) DATABASE|\/\*!40000 DROP DATABASE|SET @@GLOBAL.GTID_PURGED.*;$)/ { next }
    on'
}

create() { sql -e "CREATE DATABASE IF NOT EXISTS $TICK$1$TICK"; }

# Loads the backup's database $2 into $1.
load() { statements_of "$2" | sql --database="$1" || fail load; }

# Runs the statement that the SQL expression $2 makes of each table or view in $1 that fits the condition $3.
for_tables() {
  sql --database="$1" >/tmp/statements -e "SELECT CONCAT($2, ';') FROM (
    SELECT table_type AS kind, table_name AS name, CONCAT('$TICK', REPLACE(table_name, '$TICK', '$TICK$TICK'), '$TICK') AS quoted
    FROM information_schema.tables WHERE table_schema = DATABASE()) AS listed WHERE $3" &&
    sql --database="$1" --init-command='SET foreign_key_checks = 0, lock_wait_timeout = 60' </tmp/statements
}

# Counts the rows of $1, with the database in each name if $2 is set.
count() {
  for_tables "$1" "'SELECT COUNT(*), ', QUOTE(CONCAT(IF('$2' = '', '', CONCAT(DATABASE(), '/')), name)), ' FROM ', quoted" \
    "kind NOT IN ('VIEW', 'SEQUENCE')" >/tmp/counted || fail count
  tr '\t' ' ' </tmp/counted >>/tmp/counts
}

drill_one() {
  create "$1" || fail load
  load "$1" "$1"
  count "$1" "$2"
}

drill() {
  check_backup
  begin_drill
  docker-entrypoint.sh --max-allowed-packet=1G --skip-log-bin --innodb-flush-log-at-trx-commit=0 2>&1 &
  await sql -e 'SELECT 1' || fail start
  if has_all; then
    list_databases >/tmp/databases
    [ -z "$SOURCE" ] || grep -q -x -F -e "$SOURCE" /tmp/databases || fail absent
    if [ -n "$SOURCE" ]; then drill_one "$SOURCE"
    else while read -r name <&4; do drill_one "$name" named; done 4</tmp/databases; fi
  else drill_one "$DATABASE"; fi
}

dump() { "$DUMP" -h 127.0.0.1 -u root --single-transaction --hex-blob --max-allowed-packet=1G -- "$DATABASE" >"$1"; }

restore() {
  check_backup
  if has_all; then list_databases | grep -q -x -F -e "$SOURCE" || fail absent; fi
  create "$DATABASE" || fail login
  keep_present_data dump
  say data changed
  for_tables "$DATABASE" "IF(kind = 'VIEW', 'DROP VIEW ', 'DROP TABLE '), quoted" TRUE || fail load
  load "$DATABASE" "$SOURCE"
  count "$DATABASE"
}
`;
