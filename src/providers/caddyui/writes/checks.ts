import * as z from "zod";
import { ProviderProblem } from "../../../core/problem.ts";
import { valueOrProblem } from "../../../core/tolerate.ts";
import type { Context } from "../../../provider-api/context.ts";
import { defineRead, defineWrite } from "../../../provider-api/operation.ts";
import type { Check } from "../../../provider-api/write.ts";
import { fetchJson, formCheck } from "../api/client.ts";
import { PROXY_HOST, textOf } from "../api/resource-types.ts";
import { chooseServer, readFleet, registeredServers, serverArgument } from "../api/servers.ts";
import { outlineCaddyfile } from "../secrets.ts";
import { describeSensitiveAddress } from "./dangers.ts";
import { caddyfileText, routeJson } from "./fields.ts";
import { findRouteError, type RowEdit, routeWarnings } from "./rules.ts";
import { bareHost, invalid, wireValues } from "./values.ts";

const TEST_PATH = "/api/proxy-hosts/test-upstream";
const VALIDATE_PATH = "/api/raw-routes/validate";
const FROM_CADDYUI = "The test runs from CaddyUI's container, and Caddy's network may differ.";

/** Both test routes answer 200 whether the test passes or fails. */
const TEST_RESULT = z.object({
  ok: z.boolean(),
  status: z.number().optional(),
  latency_ms: z.number().optional(),
  error: z.string().optional(),
  hint: z.string().optional(),
});
type TestResult = z.infer<typeof TEST_RESULT>;

function testBackend(context: Context, host: string, port: unknown, scheme: string): Promise<TestResult> {
  return fetchJson(context, formCheck(TEST_PATH, { host, port: String(port), scheme }), TEST_RESULT);
}

function validate(context: Context, fields: Record<string, string>, serverId?: number): Promise<TestResult> {
  return fetchJson(context, formCheck(VALIDATE_PATH, fields, serverId), TEST_RESULT);
}

function describeFailure({ error, status }: TestResult): string {
  return error || `it answers ${status}`;
}

/**
 * Validates a raw route or tests a new backend, and returns warnings. A token that may not do so only gets a warning.
 */
export async function preflight(
  context: Context,
  { type, server, changes, after }: RowEdit,
): Promise<string[]> {
  if (changes.json_data) {
    const result = await valueOrProblem(
      validate(context, { json_data: textOf(changes, "json_data") }, server.id),
    );
    if (result instanceof ProviderProblem) return [`CaddyUI did not validate the route: ${result.message}`];
    if (!result.ok) throw invalid(`CaddyUI rejects this route: ${result.error}`);
    return [];
  }

  const moves = ["forward_host", "forward_port", "forward_scheme", "enabled"].some((field) => changes[field]);
  const host = textOf(after, "forward_host");
  const dial = `${host}:${after.forward_port}`;
  // This runs before the gate, so it must not send a request to a sensitive address.
  if (type !== PROXY_HOST || !moves || describeSensitiveAddress(dial, server.adminUrl)) return [];
  const result = await valueOrProblem(
    testBackend(context, host, after.forward_port, textOf(after, "forward_scheme")),
  );
  if (result instanceof ProviderProblem) return [`The backend was not tested: ${result.message}`];
  return result.ok
    ? []
    : [`The backend ${dial} failed its test (${describeFailure(result)}). ${FROM_CADDYUI}`];
}

const RESULT_LOST: Check<TestResult> = {
  status: "unavailable",
  message: "The reply was lost. The test stores nothing, so it is safe to repeat.",
};

const testUpstream = defineWrite({
  id: "caddyui.test_upstream",
  summary: "Have CaddyUI request / from a backend, to see whether it answers",
  keywords: "test_upstream reachable ping connectivity check port preflight",
  effect: "write",
  method: "POST",
  path: TEST_PATH,
  args: z.strictObject({
    host: z.string(),
    port: z.int().min(1).max(65_535),
    scheme: z.enum(["http", "https"]).default("http"),
    server_id: serverArgument,
  }),
  // The state is the normalised host.
  stored: { state: z.string(), receipt: TEST_RESULT },
  async prepare(context, args) {
    const host = bareHost("host", args.host);
    const dial = `${host}:${args.port}`;
    const adminUrls = registeredServers(await readFleet(context)).map(({ adminUrl }) => adminUrl);
    const what = [...adminUrls, undefined]
      .map((adminUrl) => describeSensitiveAddress(dial, adminUrl))
      .find(Boolean);
    return {
      title: `test backend ${args.scheme}://${dial}`,
      diff: [],
      dangers: what ? [`Makes CaddyUI send a request to ${what} (${dial}).`] : [],
      irreversible: "A test changes nothing.",
      state: host,
    };
  },
  send: (context, { port, scheme }, host) => testBackend(context, host, port, scheme),
  async check(_, { receipt }): Promise<Check<TestResult>> {
    if (!receipt) return RESULT_LOST;
    if (receipt.ok)
      return {
        status: "confirmed",
        message: `The backend answers ${receipt.status}. ${FROM_CADDYUI}`,
        data: receipt,
      };
    const message = `The backend failed the test (${describeFailure(receipt)}). Check that it runs at that address. ${FROM_CADDYUI}`;
    return { status: "failed", message, data: receipt };
  },
});

const validateRawRoute = defineRead({
  id: "caddyui.validate_raw_route",
  summary: "Check the outline of a raw route's JSON without saving it",
  keywords: "validate_raw_route lint syntax preflight advanced",
  method: "POST",
  path: VALIDATE_PATH,
  args: z.strictObject({ json_data: routeJson, server_id: serverArgument }),
  async run(context, { json_data }) {
    const route = wireValues({ json_data });
    const routeError = findRouteError(route);
    if (routeError) return { valid: false, error: routeError };
    const { ok, error } = await validate(context, { json_data: textOf(route, "json_data") });
    const note = "Only the structure is checked. Caddy validates the handlers when the route is synced.";
    return { valid: ok, error: error || undefined, warnings: routeWarnings(route), note };
  },
});

const validateCaddyfile = defineWrite({
  id: "caddyui.validate_caddyfile",
  summary: "Have a server's Caddy parse a Caddyfile site block without saving it",
  keywords: "validate_raw_route caddyfile_src adapt lint syntax preflight",
  effect: "destructive",
  method: "POST",
  path: VALIDATE_PATH,
  args: z.strictObject({ caddyfile_src: caddyfileText, server_id: serverArgument }),
  // The state is the id of the server.
  stored: { state: z.number(), receipt: TEST_RESULT },
  async prepare(context, { caddyfile_src, server_id }) {
    const server = chooseServer(context, await readFleet(context), server_id);
    return {
      title: `validate Caddyfile text on ${server.name}`,
      diff: [{ field: "caddyfile_src", after: outlineCaddyfile(caddyfile_src) }],
      dangers: ["Caddy expands variables and imports files while it parses, and its errors can quote them."],
      irreversible: "A check changes nothing.",
      state: server.id,
    };
  },
  send: (context, { caddyfile_src }, serverId) => validate(context, { caddyfile_src }, serverId),
  async check(_, { receipt }): Promise<Check<TestResult>> {
    if (!receipt) return RESULT_LOST;
    if (receipt.ok) return { status: "confirmed", message: "Caddy parses this text. Nothing was saved." };
    return {
      status: "failed",
      message: `${receipt.error} (CaddyUI says the same when it cannot reach that Caddy.)`,
    };
  },
});

export const checkOperations = [testUpstream, validateRawRoute, validateCaddyfile];
