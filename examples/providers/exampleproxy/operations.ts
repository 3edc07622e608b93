import * as z from "zod";
import { Problem } from "../../../src/core/problem.ts";
import { callTo } from "../../../src/provider-api/call.ts";
import type { Context } from "../../../src/provider-api/context.ts";
import { defineRead, defineWrite } from "../../../src/provider-api/operation.ts";
import { isOverdue } from "../../../src/provider-kit/deadline.ts";
import { findCreated } from "../../../src/provider-kit/lost-create.ts";
import { describeDrift } from "../../../src/provider-kit/read-back.ts";

const route = z.looseObject({ id: z.string(), domain: z.string(), backend: z.string(), live: z.boolean() });
const RELOAD_TIMEOUT = { fixedMs: 1000, settlePeriods: 6 };

export const listRoutes = ({ http }: Context) =>
  http.json({ method: "GET", path: "/routes" }, z.array(route));
const findRoute = async (context: Context, id?: string) =>
  (await listRoutes(context)).find((each) => each.id === id);
const idsFor = async (context: Context, domain: string) =>
  (await listRoutes(context)).filter((each) => each.domain === domain).map(({ id }) => id);

export const operations = [
  defineRead({
    id: "exampleproxy.list_routes",
    summary: "List the routes",
    method: "GET",
    path: "/routes",
    args: z.strictObject({}),
    run: listRoutes,
  }),
  defineWrite({
    id: "exampleproxy.create_route",
    summary: "Route a domain to a backend",
    method: "POST",
    path: "/routes",
    effect: "write",
    args: z.strictObject({ domain: z.string(), backend: z.string() }),
    stored: { state: z.object({ earlierIds: z.array(z.string()) }), receipt: z.string() },
    async prepare(context, { domain, backend }) {
      const earlierIds = await idsFor(context, domain);
      return {
        title: `route ${domain} to ${backend}`,
        diff: [{ field: "backend", after: backend }],
        dangers: earlierIds.length > 0 ? [`Takes ${domain} away from the route that has it now.`] : [],
        state: { earlierIds },
      };
    },
    send: async ({ http }, json) => (await http.json({ method: "POST", path: "/routes", json }, route)).id,
    async check(context, { args, state, receipt, sentAt }) {
      const listMatching = () => idsFor(context, args.domain);
      const { id, check } = await findCreated({
        noun: "route",
        repliedId: receipt,
        earlierIds: state.earlierIds,
        listMatching,
      });
      if (check) return check;
      const created = { receipt: id, target: context.ref("route", id) };
      if ((await findRoute(context, id))?.live)
        return { ...created, status: "confirmed", message: "The route is live." };
      const status = isOverdue(context, sentAt, RELOAD_TIMEOUT) ? "mismatch" : "pending";
      return { ...created, status, message: "The proxy has not loaded the route." };
    },
    undo: {
      calls: ({ receipt }) => (receipt ? [callTo("exampleproxy.delete_route", { id: receipt })] : []),
      drift: async (context, { args, receipt }) =>
        describeDrift("route", await findRoute(context, receipt), args),
    },
  }),
  defineWrite({
    id: "exampleproxy.delete_route",
    summary: "Delete a route",
    method: "DELETE",
    path: "/routes/{id}",
    effect: "destructive",
    args: z.strictObject({ id: z.string().meta({ kind: "route" }) }),
    stored: { state: z.null(), receipt: z.undefined() },
    async prepare(context, { id }) {
      const found = await findRoute(context, id);
      if (!found) throw new Problem("not_found", `There is no route ${id}.`);
      return {
        title: `delete the route of ${found.domain}`,
        target: context.ref("route", id),
        diff: [{ field: "backend", before: found.backend }],
        removal: `Takes ${found.domain} offline.`,
        state: null,
      };
    },
    async send({ http }, params) {
      await http.send({ method: "DELETE", path: "/routes/{id}", params });
    },
    check: async (context, { args }) =>
      (await findRoute(context, args.id))
        ? { status: "untouched", message: "The route is still there." }
        : { status: "confirmed", message: "The route is gone." },
  }),
];
