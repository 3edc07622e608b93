import * as z from "zod";
import { callTo } from "../../../src/provider-api/call.ts";
import type { Context } from "../../../src/provider-api/context.ts";
import { defineRead, defineWrite } from "../../../src/provider-api/operation.ts";
import { diffFields } from "../../../src/provider-kit/compare.ts";
import { describeDrift, judgeReadBack, toCheck } from "../../../src/provider-kit/read-back.ts";

const values = z.array(z.string());
export const recordType = z.enum(["A", "AAAA", "CNAME"]);
const record = z.object({ name: z.string(), type: recordType, values });
const zone = z.looseObject({ name: z.string(), nameservers: values, records: z.array(record) });

export const listZones = ({ http }: Context) => http.json({ method: "GET", path: "/zones" }, z.array(zone));

async function readRecord(context: Context, args: { zone: string; name: string; type: string }) {
  const { records = [] } = (await listZones(context)).find(({ name }) => name === args.zone) ?? {};
  const found = records.find(({ name, type }) => name === args.name && type === args.type);
  return { values: found?.values.toSorted() ?? [] };
}

export const operations = [
  defineRead({
    id: "exampledns.list_zones",
    summary: "List the DNS zones with their records",
    method: "GET",
    path: "/zones",
    args: z.strictObject({}),
    run: listZones,
  }),
  defineWrite({
    id: "exampledns.set_record",
    summary: "Set the values of a DNS record; an empty list deletes it",
    method: "PUT",
    path: "/zones/{zone}/records/{name}/{type}",
    effect: "write",
    args: z.strictObject({
      zone: z.string().meta({ kind: "zone" }),
      name: z.string(),
      type: recordType,
      values,
    }),
    stored: {
      state: z.object({ before: z.object({ values }), wanted: z.object({ values }) }),
      receipt: z.undefined(),
    },
    async prepare(context, args) {
      const before = await readRecord(context, args);
      const wanted = { values: args.values.toSorted() };
      const diff = diffFields(before, wanted);
      const dropped = before.values.filter((value) => !wanted.values.includes(value));
      return {
        title: `set ${args.name} ${args.type} to ${wanted.values.join(", ") || "nothing"}`,
        target: context.ref("record", `${args.zone}/${args.name}/${args.type}`),
        diff,
        unchanged: diff.length === 0,
        removal: dropped.length > 0 ? `${args.name} stops leading to ${dropped.join(", ")}.` : undefined,
        state: { before, wanted },
      };
    },
    async send({ http }, { values, ...params }) {
      await http.send({
        method: "PUT",
        path: "/zones/{zone}/records/{name}/{type}",
        params,
        json: { values },
      });
    },
    async check(context, { args, state, delivery }) {
      return toCheck(`record ${args.name}`, judgeReadBack(await readRecord(context, args), state), delivery);
    },
    undo: {
      calls: ({ args, state }) => [callTo("exampledns.set_record", { ...args, values: state.before.values })],
      drift: async (context, { args, state }) =>
        describeDrift(`record ${args.name}`, await readRecord(context, args), state.wanted),
    },
  }),
];
