import type { CaddyRoute } from "../model/server.ts";

type Handler = Record<string, unknown>;

const DIRECTIVES = new Map<string, (args: string[]) => Handler>([
  ["reverse_proxy", (args) => ({ handler: "reverse_proxy", upstreams: args.map(upstream) })],
  ["respond", respond],
  ["redir", redirect],
  ["file_server", () => ({ handler: "file_server" })],
  ["root", (args) => ({ handler: "vars", root: args.at(-1) })],
  [
    "encode",
    (args) => ({ handler: "encode", encodings: Object.fromEntries(args.map((name) => [name, {}])) }),
  ],
  ["header", ([name = "", ...value]) => ({ handler: "headers", response: { set: { [name]: value } } })],
]);

/** A small part of `/adapt`: site blocks of one-line directives, without matchers. The rest needs a real Caddy. */
export function adaptCaddyfile(text: string): unknown {
  const byPort = new Map<string, CaddyRoute[]>();
  let open: Handler[] | undefined;

  for (const [index, line] of text.split("\n").entries()) {
    const words = (line.match(/"[^"]*"|#.*|\S+/g) ?? []).filter((word) => !word.startsWith("#"));
    const [first, ...args] = words.map((word) => word.replace(/^"(.*)"$/, "$1"));
    if (first === undefined) continue;
    if (!open) {
      if (words.pop() !== "{") refuse(`Caddyfile:${index + 1}: expected a site block`);
      open = [];
      const { port, host } = readAddresses(words);
      const handle = [{ handler: "subroute", routes: [{ handle: open }] }];
      const route = { ...(host.length > 0 && { match: [{ host }] }), handle, terminal: true };
      byPort.set(port, [...(byPort.get(port) ?? []), route]);
    } else if (first === "}") open = undefined;
    else {
      const directive =
        DIRECTIVES.get(first) ?? refuse(`Caddyfile:${index + 1}: unrecognized directive: ${first}`);
      open.push(directive(args));
    }
  }
  if (open || byPort.size === 0) refuse("EOF");

  const servers = [...byPort].map(([port, routes], index) => [
    `srv${index}`,
    { listen: [`:${port}`], routes },
  ]);
  return { apps: { http: { servers: Object.fromEntries(servers) } } };
}

function readAddresses(words: string[]): { port: string; host: string[] } {
  const addresses = words.flatMap((word) => word.split(",")).filter(Boolean);
  const [first = ""] = addresses;
  return {
    port: /:(\d+)$/.exec(first)?.[1] ?? (first.startsWith("http://") ? "80" : "443"),
    host: addresses.map((address) => address.replace(/^https?:\/\/|:\d+$/g, "")).filter(Boolean),
  };
}

function upstream(address: string): { dial: string } {
  const bare = address.replace(/^https?:\/\//, "");
  const port = address.startsWith("https://") ? 443 : 80;
  return { dial: /:\d+$/.test(bare) ? bare : `${bare}:${port}` };
}

function respond([first = "", status]: string[]): Handler {
  if (/^\d{3}$/.test(first)) return { handler: "static_response", status_code: Number(first) };
  return { handler: "static_response", body: first, ...(status && { status_code: Number(status) }) };
}

function redirect([target, code]: string[]): Handler {
  const status_code = code === "permanent" ? 301 : Number(code) || 302;
  return { handler: "static_response", status_code, headers: { Location: [target] } };
}

function refuse(reason: string): never {
  throw new Error(`adapting config using caddyfile adapter: ${reason}`);
}
