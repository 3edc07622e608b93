import * as z from "zod";
import type { Context } from "../../src/provider-api/context.ts";
import { defineRead, defineWrite } from "../../src/provider-api/operation.ts";

const FLAG = z.looseObject({ name: z.string(), enabled: z.boolean() });
export type Flag = z.infer<typeof FLAG>;

export const listFlags = ({ http }: Context) => http.json({ method: "GET", path: "/flags" }, z.array(FLAG));
export const readFlag = ({ http }: Context, name: string) =>
  http.json({ method: "GET", path: "/flags/{name}", params: { name } }, FLAG);

export const operations = [
  defineRead({
    id: "flags.list_flags",
    summary: "List the feature flags.",
    method: "GET",
    path: "/flags",
    args: z.strictObject({}),
    run: listFlags,
  }),
  defineWrite({
    id: "flags.set_flag",
    summary: "Turn a feature flag on or off.",
    method: "PUT",
    path: "/flags/{name}",
    effect: "write",
    args: z.strictObject({ name: z.string().meta({ kind: "flag" }), enabled: z.boolean() }),
    async prepare(context, { name, enabled }) {
      const { enabled: before } = await readFlag(context, name);
      return {
        title: `turn flag ${name} ${enabled ? "on" : "off"}`,
        target: context.ref("flag", name),
        diff: [{ field: "enabled", before, after: enabled }],
        unchanged: before === enabled,
        state: { before },
      };
    },
    async send({ http }, { name, enabled }) {
      await http.send({ method: "PUT", path: "/flags/{name}", params: { name }, json: { enabled } });
    },
    async check(context, { args }) {
      const { enabled } = await readFlag(context, args.name);
      const message = `The flag is ${enabled ? "on" : "off"}.`;
      return { status: enabled === args.enabled ? "confirmed" : "untouched", message };
    },
    undo: {
      calls: ({ args, state }) => [{ operation: "flags.set_flag", args: { ...args, enabled: state.before } }],
      async drift(context, { args }) {
        const { enabled } = await readFlag(context, args.name);
        return enabled === args.enabled ? undefined : "The flag has been switched since.";
      },
    },
  }),
];
