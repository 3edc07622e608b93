import { isDeepStrictEqual as same } from "node:util";
import * as z from "zod";
import type { Context } from "../../../../provider-api/context.ts";
import { objectsIn, stringAt } from "../../../../provider-kit/caddy/json.ts";
import { maskConfig } from "../../../../provider-kit/caddy/secrets.ts";
import { VARIABLE } from "../syntax/arguments.ts";
import { type Caddyfile, flatten, nameOf } from "../syntax/types.ts";
import { explainAdaptError } from "./adapt-errors.ts";
import { type Adapted, configOf } from "./hidden-files.ts";
import { inlineImports } from "./inline.ts";
import { withSortedSets } from "./settings.ts";

const REPLY = z.union([
  z.object({ result: z.record(z.string(), z.unknown()) }),
  z.object({ error: z.string() }),
]);

/** The text comes from Caddy's own Caddyfile, so adapting it reads nothing that Caddy does not read anyway. */
function requestAdapt({ http }: Context, text: string) {
  return http.json(
    {
      method: "POST",
      path: "/adapt",
      body: { type: "text/caddyfile", text },
      mutates: false,
      accepts: ({ status }) => status === 400,
    },
    REPLY,
  );
}

/** Has Caddy adapt a Caddyfile with its own plugins and environment. `configOf` gives the config. */
export async function adaptCaddyfile(context: Context, caddyfile: Caddyfile): Promise<Adapted> {
  const { text, origins, fileSets } = inlineImports(caddyfile);
  const reply = await requestAdapt(context, text);
  if ("error" in reply) throw explainAdaptError(reply.error, caddyfile.path, origins);
  // Teaches the redactor the file's secrets, which a diff of the file may show.
  maskConfig(context, reply.result);
  return { path: caddyfile.path, marked: reply.result, fileSets };
}

/** Whether a reload of the Caddyfile would leave the running config as it is. */
export function describesConfig(adapted: Adapted, running: unknown): boolean {
  return same(withSortedSets(configOf(adapted, running)), withSortedSets(running ?? {}));
}

/** Asks Caddy for the variables in addresses, host matchers and upstreams, by which an edit finds its lines. */
export async function withVariables(context: Context, caddyfile: Caddyfile): Promise<Caddyfile> {
  const lines = flatten(caddyfile.statements).filter(
    (statement) =>
      /^(host|to|reverse_proxy|php_fastcgi)$/.test(nameOf(statement)) || statement.tokens[1]?.text === "host",
  );
  const texts = [...caddyfile.statements.filter(({ block }) => block), ...lines].flatMap(({ tokens }) =>
    tokens.map(({ text }) => text),
  );
  const wanted = [...new Set(texts.flatMap((text) => text.match(VARIABLE) ?? []))];
  if (wanted.length === 0) return caddyfile;

  const responses = wanted.map((variable) => `respond \`=${variable}\`\n`).join("");
  const reply = await requestAdapt(context, `:80 {\nroute {\n${responses}}\n}\n`);
  const values = objectsIn(reply).flatMap(({ fields }) => stringAt(fields, "body")?.slice(1) ?? []);
  if (values.length !== wanted.length) return caddyfile;
  return {
    ...caddyfile,
    variables: new Map(wanted.map((variable, index) => [variable, values[index] ?? ""])),
  };
}
