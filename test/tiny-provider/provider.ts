import type { Provider } from "../../src/provider-api/provider.ts";
import type { Resource, ResourceKind } from "../../src/provider-api/resource.ts";
import { type Flag, listFlags, operations, readFlag } from "./operations.ts";

function describe({ name, enabled }: Flag): Resource {
  const status = enabled ? "enabled" : "disabled";
  return { kind: "flag", id: name, name, status, domains: [], addresses: [], links: [], details: {} };
}

const flagKind: ResourceKind = {
  kind: "flag",
  operations: { list: "flags.list_flags", read: "flags.list_flags" },
  list: async (context) => (await listFlags(context)).map(describe),
  async read(context, id) {
    const flag = await readFlag(context, id);
    return { resource: describe(flag), full: flag };
  },
  control: {
    enable: (name) => ({ operation: "flags.set_flag", args: { name, enabled: true } }),
    disable: (name) => ({ operation: "flags.set_flag", args: { name, enabled: false } }),
  },
};

export const provider: Provider = {
  dialect: {
    authorize: (token) => ({ authorization: `Bearer ${token}` }),
    explain: ({ text }) => ({ message: text }),
  },
  isSecretField: (path) => path.at(-1) === "salt",
  healthCheck: async (context) => ({ rights: `reads ${(await listFlags(context)).length} flags` }),
  kinds: [flagKind],
  operations,
};
