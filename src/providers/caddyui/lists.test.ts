import { expect, test } from "vitest";
import { hostArgs, openCaddyUi } from "../../../test/support/caddyui.ts";
import { rowsOf } from "../../../test/support/stack.ts";

test.each([
  ["user", "2.68.12", true],
  ["user", "2.40.0", true],
  ["admin", "2.68.12", false],
])(
  "the lists of a token with the role %s on %s say whether they are partial",
  async (role, version, partial) => {
    const { sim, call, read } = await openCaddyUi({ role, version });
    sim.addProxyHost({ domains: "theirs.test" });
    const results = [
      await read("list_proxy_hosts"),
      await read("list_certificates"),
      await read("search_hosts", { query: "theirs" }),
      await call("find", { kind: "proxy_host" }),
      await call("report", { topic: "exposure" }),
    ];
    for (const { outcome, message, unchecked = [] } of results) {
      expect(outcome, message).toBe("ok");
      expect(unchecked.some((each) => each.source === "edge" && /partial/.test(each.message))).toBe(partial);
    }
  },
);

test("orphans cost one request for each unused id, and later lists none", async () => {
  const { sim, read } = await openCaddyUi();
  sim.addRedirection({ domains: "left.test", forward_domain: "a.test", server_id: 7 });
  expect(rowsOf((await read("list_servers")).data).map(({ id, orphaned }) => [id, orphaned])).toEqual([
    [1, false],
    [7, true],
  ]);
  // The fleet, the token's role, 23 unused ids, and four lists for each of the two servers.
  expect(sim.requests).toHaveLength(33);
  expect(rowsOf((await read("list_redirections")).data)).toMatchObject([{ status: "orphaned" }]);
  expect(sim.requests).toHaveLength(33 + 3);
});

test("a version without the API is named as the cause, and not the token", async () => {
  const { call, read } = await openCaddyUi({ version: "2.7.6" });
  for (const result of [await call("find", {}), await read("list_servers"), await read("get_version")]) {
    expect(result).toMatchObject({
      reason: "unsupported",
      message: expect.stringContaining("2.13 or later"),
    });
  }
});

test.each([
  ["differs in any field is passed over", { websocket_support: false }, true],
  ["is the same is not taken for one's own", {}, false],
])("after a lost create, somebody else's new row that %s", async (_, theirs, isKnown) => {
  const { sim, write } = await openCaddyUi({ version: "2.40.0" });
  const fields = hostArgs("shop.test", { ssl_enabled: true, ssl_forced: true, http2_support: true });
  const { hit } = sim.inject({ method: "POST", path: "/api/v1/proxy-hosts", kind: "drop", apply: true });
  const writing = write("create_proxy_host", fields);
  await hit;
  const [own] = sim.state.proxyHosts;
  const rival = sim.addProxyHost({ ...fields, websocket_support: true, ...theirs });
  // As if it had come first.
  [own.id, rival.id] = [rival.id, own.id];
  const result = await writing;
  if (isKnown) expect(result.data.ref).toBe(`edge/proxy_host/${own.id}`);
  else expect(result).toMatchObject({ outcome: "indeterminate", undoable: false });
});
