import { callTo } from "../../../src/provider-api/call.ts";
import type { Provider } from "../../../src/provider-api/provider.ts";
import { kindFromList } from "../../../src/provider-kit/kinds.ts";
import { listZones, operations, recordType } from "./operations.ts";

const zones = kindFromList({
  kind: "zone",
  operation: "exampledns.list_zones",
  describesDomains: true,
  listRows: listZones,
  describe: ({ name, nameservers }) => ({ id: name, name, domains: [name], details: { nameservers } }),
});

const records = kindFromList({
  kind: "record",
  operation: "exampledns.list_zones",
  describesDomains: true,
  listRows: async (context) =>
    (await listZones(context)).flatMap((zone) =>
      zone.records.map((record) => ({ ...record, zone: zone.name })),
    ),
  describe: ({ zone, name, type, values }) => ({
    id: `${zone}/${name}/${type}`,
    name: `${name} ${type}`,
    domains: [name],
    addresses: type === "CNAME" ? [] : values,
    links: [{ relation: "zone", kind: "zone", id: zone }],
    wiring: { alias: type === "CNAME" ? values[0] : undefined },
  }),
});

export const provider: Provider = {
  dialect: {
    authorize: (token) => ({ authorization: `Bearer ${token}` }),
    explain: ({ text }) => ({ message: text }),
  },
  isSecretField: (path) => path.at(-1) === "transfer_key",
  healthCheck: async (context) => ({ rights: `reads ${(await listZones(context)).length} zones` }),
  operations,
  kinds: [zones, records],
  roles: {
    zone: {
      part: "zone",
      point(zone, name, values) {
        const type = values[0]?.includes(":") ? "AAAA" : "A";
        return callTo("exampledns.set_record", { zone: zone.id, name, type, values });
      },
    },
    record: {
      part: "record",
      withdraw({ id, addresses }, removed) {
        const [zone = "", name = "", type] = id.split("/");
        const values = addresses.filter((address) => !removed.includes(address));
        return callTo("exampledns.set_record", { zone, name, type: recordType.parse(type), values });
      },
    },
  },
};
