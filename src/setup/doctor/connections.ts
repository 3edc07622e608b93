import { describeCredential } from "../../config/credentials.ts";
import type { Connection } from "../../config/types.ts";
import { checkConnection } from "../../engine/queries/health-check.ts";
import { CallScope } from "../../engine/runtime/call-scope.ts";
import { LOCAL_AGENT } from "../../engine/runtime/caller.ts";
import type { Engine } from "../../engine/runtime/engine.ts";
import { about, type Check, checkPrivate, ok, warning } from "./check.ts";

export async function checkConnections(engine: Engine): Promise<Check[]> {
  const { connections } = engine.config;
  if (connections.length === 0)
    return [warning("connections", "No connection is configured.", "Run: stackhand init")];
  return (await Promise.all(connections.map((connection) => checkOne(engine, connection)))).flat();
}

async function checkOne(engine: Engine, connection: Connection): Promise<Check[]> {
  const { name, provider, credential, bridge } = connection;
  const subject = `connection ${name}`;
  if (credential?.from === "request") {
    const message = "It is not tried, since each HTTP caller brings the token.";
    return [{ level: "note", subject, message, fix: `Call the gateway at /mcp/${name} with a token.` }];
  }

  const handle = await engine.connect(connection);
  const scope = new CallScope(engine, { caller: LOCAL_AGENT });
  const { reachable, reason, version, rights, findings } = await checkConnection(scope, handle);
  const place = bridge?.program ? "starts" : `answers at ${handle.address}`;
  const capability = engine.capability(connection, LOCAL_AGENT);
  const answers = `${[provider, version].filter(Boolean).join(" ")} ${place}. Agents have "${capability}".`;
  const sources = [credential, ...Object.values(bridge?.program?.env ?? {})].filter(
    (source) => typeof source === "object",
  );
  const found = reason === "credential_missing" ? [] : sources;
  return [
    ...found.map((source) => ok(subject, `A credential is found in: ${describeCredential(source)}.`)),
    ...(reachable ? [ok(subject, answers)] : []),
    ...(rights ? [ok(subject, `Rights: ${rights}.`)] : []),
    ...about(subject, findings),
    ...found.flatMap((source) => (source.from === "file" ? checkPrivate(subject, source.path) : [])),
  ];
}
