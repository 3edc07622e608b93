import { findAddressError } from "../config/address.ts";
import { resolvePath } from "../config/paths.ts";
import type { Environment } from "../config/types.ts";
import { Problem } from "../core/problem.ts";
import type { ProviderEntry } from "../provider-api/provider.ts";
import { findKnownEngines, isTcp, type KnownEngine } from "../setup/docker-engines.ts";
import { askChoice, askWithDefault } from "./prompts.ts";

type EngineAddress = Pick<KnownEngine, "url" | "certPath">;

const describe = ({ url, source }: KnownEngine) => `${url} (${source})`;

/** Stands in for the folder of the certificates, which is asked for after the address. */
const FOLDER_TO_COME = "/";

/** The engines whose address Stackhand accepts. Another one might hold a password, so it is not shown. */
function findUsableEngines(entry: ProviderEntry, env: Environment): KnownEngine[] {
  return findKnownEngines(env).filter((engine) => !findAddressError(entry, engine));
}

export function addressOfContext(name: string, env: Environment): EngineAddress {
  const engines = findKnownEngines(env);
  const found = engines.find(({ context }) => context === name);
  if (found) return { url: found.url, certPath: found.certPath };
  const names = engines.flatMap(({ context }) => context ?? []);
  const fix = names.length > 0 ? `The contexts are: ${names.join(", ")}.` : "Give the address with --url.";
  throw new Problem("invalid_arguments", `No Docker context "${name}" was found. ${fix}`);
}

/** Without a terminal no engine is chosen for the user, even if there is only one: it would hand over a host unasked. */
export function missingEngineError(entry: ProviderEntry, env: Environment): Problem {
  const found = findUsableEngines(entry, env).map(
    (engine) => `${engine.context ? `--docker-context ${engine.context}` : "--url"} for ${describe(engine)}`,
  );
  const offer = found.length > 0 ? ` Use ${found.join(", or ")}.` : "";
  return new Problem(
    "invalid_arguments",
    `Without a terminal, init needs --url or --docker-context.${offer}`,
  );
}

/** Offers the known engines, and else asks for an address. `earlier` holds the defaults of those questions. */
export async function askEngine(
  entry: ProviderEntry,
  env: Environment,
  earlier: Partial<EngineAddress>,
): Promise<EngineAddress> {
  const engines = findUsableEngines(entry, env);
  const choices = engines.map((engine, index): [string, string] => [String(index), describe(engine)]);
  const chosen =
    engines.length > 0 &&
    engines[Number(await askChoice("Which engine?", [...choices, ["other", "Another address"]]))];
  if (chosen) return { url: chosen.url, certPath: chosen.certPath };

  const url = await askWithDefault(`The address, such as ${entry.guide?.example}`, earlier.url, (url) =>
    findAddressError(entry, { url, certPath: isTcp(url) ? FOLDER_TO_COME : undefined }),
  );
  if (!isTcp(url)) return { url };
  const question = "The folder with ca.pem, cert.pem and key.pem (none for loopback without TLS)";
  const folder = await askWithDefault(question, earlier.certPath, (answer) =>
    findAddressError(entry, { url, certPath: answer || undefined }),
  );
  return { url, certPath: folder ? resolvePath(folder, ".", env) : undefined };
}
