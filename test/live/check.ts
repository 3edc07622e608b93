import { checkConnection } from "../../src/engine/queries/health-check.ts";
import { CallScope } from "../../src/engine/runtime/call-scope.ts";
import { LOCAL_AGENT } from "../../src/engine/runtime/caller.ts";
import { openEngine } from "../../src/open.ts";
import { schemaOf } from "../../src/provider-api/schema.ts";
import { callTool } from "../../src/tools/call.ts";

/** These say something about the token, the version or the resource, and nothing about the adapter. */
const NO_FAULT = [
  "permission_denied",
  "unsupported",
  "not_found",
  "capability",
  "invalid_arguments",
  "conflict",
  "ambiguous",
];
const VIEWS = { read: "full", variables: "env", history: "history", metrics: "metrics" };

/** Reads what each connection holds, and yields whether each reply was what the adapter expects. */
export async function* checkLive(env, only = []) {
  // The upstream client then refuses to send anything but reads.
  const engine = openEngine({ ...env, STACKHAND_CAPABILITY: "read", STACKHAND_PROBES: "off" });
  try {
    const connections = engine.connectionsFor(LOCAL_AGENT);
    for (const connection of connections.filter(({ name }) => only.length === 0 || only.includes(name))) {
      for await (const row of checkOne(engine, await engine.connect(connection))) {
        yield { connection: connection.name, ...row };
        if (row.reason === "rate_limited") break;
      }
    }
  } finally {
    await engine.close();
  }
}

async function* checkOne(engine, handle) {
  const { reachable, version, findings } = await checkConnection(
    new CallScope(engine, { caller: LOCAL_AGENT }),
    handle,
  );
  yield {
    check: "sign in",
    verdict: reachable ? "ok" : "fault",
    message: reachable ? version : findings[0].message,
  };
  if (!reachable) return;

  const call = (tool, args) => callTool(engine, tool, args, { caller: LOCAL_AGENT });
  const connection = handle.name;
  for (const kind of handle.provider.kinds) {
    const found = await call("find", { connection, kind: kind.kind, limit: 1 });
    yield judged(`list ${kind.kind}`, found);
    const target = found.data?.rows?.[0]?.[0];
    if (!target) continue;
    for (const [member, view] of Object.entries(VIEWS)) {
      if (kind[member]) yield judged(`get ${kind.kind} ${view}`, await call("get", { target, view }));
    }
    if (kind.logs) yield judged(`logs ${kind.kind}`, await call("logs", { target, lines: 1 }));
  }
  for (const { id, effect, args } of handle.provider.operations) {
    if (effect !== "read" || schemaOf(args).required?.length) continue;
    yield judged(id, await call("read_operation", { connection, operation: id }));
  }
}

function judged(check, result) {
  const misread = result.unchecked?.find(({ reason }) => reason === "unexpected_response");
  const { reason, message } = misread ?? result;
  if (!reason) return { check, verdict: "ok" };
  return { check, verdict: NO_FAULT.includes(reason) ? "skipped" : "fault", reason, message };
}
