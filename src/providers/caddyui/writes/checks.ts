import * as z from "zod";
import { ProviderProblem } from "../../../core/problem.ts";
import { valueOrProblem } from "../../../core/tolerate.ts";
import type { Context } from "../../../provider-api/context.ts";
import { defineRead, defineWrite } from "../../../provider-api/operation.ts";
import type { Check } from "../../../provider-api/write.ts";
import { fetchJson, formCheck } from "../api/client.ts";
import { PROXY_HOST, textOf } from "../api/resource-types.ts";
import { choosePlace, readFleet, registeredPlaces, serverArgument } from "../api/servers.ts";
import { outlineCaddyfile } from "../secrets.ts";
import { caddyfileText, routeJson } from "./fields.ts";
import { sensitiveAt } from "./hazards.ts";
import { type Edit, routeFault, routeWarnings } from "./rules.ts";
import { bareHost, invalid, wireValues } from "./values.ts";

const TEST_PATH = "/api/proxy-hosts/test-upstream";
const VALIDATE_PATH = "/api/raw-routes/validate";
const FROM_CADDYUI = "The test runs from CaddyUI's container, and Caddy's network may differ.";

/** Both checks answer 200 whatever they find. */
const FINDING = z.object({
  ok: z.boolean(),
  status: z.number().optional(),
  latency_ms: z.number().optional(),
  error: z.string().optional(),
  hint: z.string().optional(),
});
type Finding = z.infer<typeof FINDING>;

function testBackend(context: Context, host: string, port: unknown, scheme: string): Promise<Finding> {
  return fetchJson(context, formCheck(TEST_PATH, { host, port: String(port), scheme }), FINDING);
}

function validate(context: Context, fields: Record<string, string>, server?: number): Promise<Finding> {
  return fetchJson(context, formCheck(VALIDATE_PATH, fields, server), FINDING);
}

function complaintOf({ error, status }: Finding): string {
  return error || `it answers ${status}`;
}

/** Runs the check that fits an edit, and returns warnings. A token that may not run it is no obstacle. */
export async function preflight(
  context: Context,
  { family, place, changes, after }: Edit,
): Promise<string[]> {
  if (changes.json_data) {
    const finding = await valueOrProblem(
      validate(context, { json_data: textOf(changes, "json_data") }, place.id),
    );
    if (finding instanceof ProviderProblem) return [`CaddyUI did not validate the route: ${finding.message}`];
    if (!finding.ok) throw invalid(`CaddyUI rejects this route: ${finding.error}`);
    return [];
  }

  const moves = ["forward_host", "forward_port", "forward_scheme", "enabled"].some((field) => changes[field]);
  const host = textOf(after, "forward_host");
  const dial = `${host}:${after.forward_port}`;
  // A sensitive address gets no request on the strength of a mere plan.
  if (family !== PROXY_HOST || !moves || sensitiveAt(dial, place.adminUrl)) return [];
  const finding = await valueOrProblem(
    testBackend(context, host, after.forward_port, textOf(after, "forward_scheme")),
  );
  if (finding instanceof ProviderProblem) return [`The backend was not tested: ${finding.message}`];
  return finding.ok ? [] : [`The backend ${dial} failed its test (${complaintOf(finding)}). ${FROM_CADDYUI}`];
}

const FINDING_LOST: Check<Finding> = {
  status: "unavailable",
  message: "The check's answer was lost. It stores nothing, so it is safe to repeat.",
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
  async prepare(context, args) {
    const host = bareHost("host", args.host);
    const dial = `${host}:${args.port}`;
    const adminUrls = registeredPlaces(await readFleet(context)).map(({ adminUrl }) => adminUrl);
    const what = [...adminUrls, undefined].map((adminUrl) => sensitiveAt(dial, adminUrl)).find(Boolean);
    return {
      title: `test backend ${args.scheme}://${dial}`,
      diff: [],
      dangers: what ? [`It makes CaddyUI send a request to ${what} (${dial}).`] : [],
      irreversible: "A test changes nothing.",
      state: host,
    };
  },
  send: (context, { port, scheme }, host) => testBackend(context, host, port, scheme),
  async check(_, { receipt }): Promise<Check<Finding>> {
    if (!receipt) return FINDING_LOST;
    if (receipt.ok)
      return {
        status: "confirmed",
        message: `The backend answers ${receipt.status}. ${FROM_CADDYUI}`,
        data: receipt,
      };
    const message = `The backend failed the test (${complaintOf(receipt)}). Check that it runs at that address. ${FROM_CADDYUI}`;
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
    const fault = routeFault(route);
    if (fault) return { valid: false, error: fault };
    const { ok, error } = await validate(context, { json_data: textOf(route, "json_data") });
    const note = "Only the outline is checked. Caddy judges the handlers when the route is synced.";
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
  async prepare(context, { caddyfile_src, server_id }) {
    const place = choosePlace(context, await readFleet(context), server_id);
    return {
      title: `validate Caddyfile text on ${place.name}`,
      diff: [{ field: "caddyfile_src", after: outlineCaddyfile(caddyfile_src) }],
      dangers: ["Caddy expands variables and imports files while it parses, and its errors can quote them."],
      irreversible: "A check changes nothing.",
      state: place.id,
    };
  },
  send: (context, { caddyfile_src }, server) => validate(context, { caddyfile_src }, server),
  async check(_, { receipt }): Promise<Check<Finding>> {
    if (!receipt) return FINDING_LOST;
    if (receipt.ok) return { status: "confirmed", message: "Caddy parses this text. Nothing was saved." };
    return {
      status: "failed",
      message: `${receipt.error} (CaddyUI says the same when it cannot reach that Caddy.)`,
    };
  },
});

export const checkOperations = [testUpstream, validateRawRoute, validateCaddyfile];
