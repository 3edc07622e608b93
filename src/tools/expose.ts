import { isIP } from "node:net";
import { text } from "./tool.ts";
import { defineWriteTool } from "./write-tool.ts";

export const expose = defineWriteTool({
  name: "expose",
  service: "expose",
  description:
    "Put a domain online, or move it: DNS record, route and certificate, then a probe. Safe to repeat.",
  positional: ["domain", "to"],
  args: {
    domain: text.describe("may have a /path"),
    to: text.describe("target[/service][:port] or host:port"),
    via: text.optional().describe("the proxy's connection, or a tunnel"),
    address: text.refine(isIP, "Give an IP address").optional().describe("for the record, if asked for"),
  },

  buildIntent: async (scope, args) => (await import("../workflows/expose.ts")).exposeIntent(scope, args),
});
