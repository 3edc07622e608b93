import { describeCredential, listSecretSources } from "../../config/credentials.ts";
import type { Connection } from "../../config/types.ts";
import { checkConnection } from "../../engine/queries/health-check.ts";
import { CallScope } from "../../engine/runtime/call-scope.ts";
import { LOCAL_AGENT } from "../../engine/runtime/caller.ts";
import type { Engine } from "../../engine/runtime/engine.ts";
import { type Check, checkPrivate, ok, warning, withSubject } from "./check.ts";

export async function checkConnections(engine: Engine): Promise<Check[]> {
  const { connections } = engine.config;
  if (connections.length === 0)
    return [warning("connections", "No connection is configured.", "Run: stackhand init")];
  return (await Promise.all(connections.map((connection) => checkOneConnection(engine, connection)))).flat();
}

async function checkOneConnection(engine: Engine, connection: Connection): Promise<Check[]> {
  const { name, provider, credential, bridge } = connection;
  const subject = `connection ${name}`;
  if (credential?.from === "request") {
    const message = "Not checked, because each HTTP caller sends its own token.";
    return [{ level: "note", subject, message, fix: `Call the gateway at /mcp/${name} with a token.` }];
  }

  const handle = await engine.connect(connection);
  const scope = new CallScope(engine, { caller: LOCAL_AGENT });
  const { reachable, reason, version, rights, findings } = await checkConnection(scope, handle);
  const place = bridge?.program ? "starts" : `answers at ${handle.address}`;
  const capability = engine.capability(connection, LOCAL_AGENT);
  const answers = `${[provider, version].filter(Boolean).join(" ")} ${place}. Agents have the capability "${capability}".`;
  const found = reason === "credential_missing" ? [] : listSecretSources(connection);
  return [
    ...found.map((source) => ok(subject, `Found a credential in: ${describeCredential(source)}.`)),
    ...(reachable ? [ok(subject, answers)] : []),
    ...(rights ? [ok(subject, `Rights: ${rights}.`)] : []),
    ...withSubject(subject, findings),
    ...found.flatMap((source) => (source.from === "file" ? checkPrivate(subject, source.path) : [])),
  ];
}
