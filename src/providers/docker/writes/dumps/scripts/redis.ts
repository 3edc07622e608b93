/**
 * Reads an RDB file, or the archive that Coolify makes of a volume. In a restore, the live server copies the data from a
 * second one as its replica. That needs no restart, and works with and without an append-only file.
 */
export const REDIS = String.raw`
SCRATCH_DATA=/tmp/redis
PORT=16379

second() { (unset REDISCLI_AUTH; redis-cli -p $PORT "$@"); }
is_loaded() { [ "$(second ping)" = PONG ]; }
live_has() { redis-cli info "$1" | grep -q "^$2"; }

load() {
  mkdir $SCRATCH_DATA && cd $SCRATCH_DATA || fail start
  if is_gzip; then gzip -t </backup && tar -xzof /backup || fail incomplete
  elif starts_with '^REDIS[0-9]{4}'; then ln -s /backup dump.rdb; fi
  if [ -d appendonlydir ] || [ -f appendonly.aof ]; then appends=yes
  elif [ -f dump.rdb ]; then appends=no
  else fail format; fi
  redis-server --bind 127.0.0.1 --port $PORT --databases 256 --appendonly $appends --save '' \
    --repl-diskless-sync yes --repl-diskless-sync-delay 0 &
  await is_loaded || fail load
}

# Keys that expire are counted apart, since fewer of them may be left by the next count.
count() {
  "$@" info keyspace >/tmp/keyspace
  awk -F '[:=,]' '/^db/ { print $3 - $5, $1 }' /tmp/keyspace >/tmp/counts
  awk -F '[:=,]' '/^db/ { keys += $5 } END { printf "expiring %.0f\n", keys }' /tmp/keyspace >&3
}

drill() {
  begin_drill
  load
  count second
}

dump() { redis-cli --rdb "$1"; }

restore() {
  load
  [ "$(redis-cli ping)" = PONG ] || fail login
  # A job that was killed can have left the server as its replica.
  live_has replication role:master || live_has replication master_port:$PORT || fail replica
  trap 'redis-cli replicaof no one' EXIT
  redis-cli replicaof no one
  keep_present_data dump
  say data changed
  [ "$(redis-cli replicaof 127.0.0.1 $PORT)" = OK ] || fail swap
  idle=0
  until live_has replication master_link_status:up; do
    live_has replication master_sync_in_progress:1 || idle=$((idle + 1))
    [ $idle -lt 600 ] && kill -0 $! || fail swap
    sleep 0.1
  done
  count redis-cli
  [ "$(redis-cli replicaof no one)" = OK ] || fail swap
  # Until the append-only file is written anew, a restart would bring back the old data.
  while live_has persistence 'aof_rewrite_\(in_progress\|scheduled\):1'; do sleep 0.1; done
}
`;
