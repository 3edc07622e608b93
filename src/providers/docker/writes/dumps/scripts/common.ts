/**
 * The start of every job's script, for the `sh` of Debian, Alpine and Oracle Linux. The backup is mounted at /backup.
 * Only `say` reaches the container's log, where `report.ts` reads it, since a client's messages can quote rows.
 */
export const COMMON = String.raw`
exec 3>&1 >/dev/null 2>/tmp/errors </dev/null
trap 'exit 1' TERM
say() { echo "$*" >&3; }

# Ends the job with a cause, and with the first error up to where it quotes anything but a name.
fail() {
  say failed "$1"
  grep -a -m 1 -E '^(pg_[a-z]+: error|psql:|ERROR|FATAL|mysqldump:|mariadb-dump:|gzip:|tar:)' /tmp/errors |
    sed -E 's/(extension|role|relation|database|schema) "([A-Za-z0-9_.]+)"/\1 \2/' |
    sed "s/[\"'].*/.../; s/^/error /" | cut -c 1-200 >&3
  exit 1
}
forget_errors() { exec 2>/tmp/errors; }

is_gzip() { [ "$(head -c 2 /backup | od -An -tx1 | tr -d ' ')" = 1f8b ]; }
read_backup() { if is_gzip; then gzip -dc </backup; else cat /backup; fi; }
starts_with() { read_backup 2>/dev/null | head -c 1000 | grep -a -q -E "$1"; }

# A plain dump that is cut between two statements loads without an error, so only its last lines show that it is whole.
require_ending() {
  if is_gzip; then gzip -t </backup || fail incomplete; fi
  read_backup | tail -c 500 | grep -a -q "^$1" || fail incomplete
}

# Waits until a command succeeds, while the server that was last started in the background runs.
await() {
  until "$@" 2>/dev/null; do
    kill -0 $! 2>/dev/null || return 1
    sleep 0.1
  done
}

# /tmp/counts has a line "<rows> <name>" for each table.
report_counts() {
  sort -k 1,1nr -k 2 /tmp/counts |
    awk '{ rows += $1 } NR <= 20 { print "table", $0 } END { printf "total %d %.0f\n", NR, rows }' >&3
}

# Ends the other processes of this container before a scratch copy fills the disk that live databases need.
guard_disk() {
  while [ "$(df -Pk /tmp | awk 'END { print $4 }')" -gt 262144 ]; do sleep 1; done
  say failed disk
  kill $$
  kill -9 -1
}

# Dumps the live data to $KEPT, through a function that takes the file to write.
keep_present_data() {
  (umask 077 && "$1" "$KEPT.part") && mv "$KEPT.part" "$KEPT" && return
  rm -f "$KEPT.part"
  fail dump
}

begin_drill() {
  # A scratch container that is never removed at least holds no data.
  trap 'kill -9 -1; [ -z "$SCRATCH_DATA" ] || rm -rf "$SCRATCH_DATA"/*' EXIT
  guard_disk &
}

[ -f /backup ] || fail format
[ -s /backup ] || fail incomplete
: >/tmp/counts
`;
