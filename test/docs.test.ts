import { describe, expect, onTestFinished, test } from "vitest";
import { startServer } from "../sandbox/kit/server.ts";
import { parseIndex } from "../src/search/docs/sync.ts";
import { startTestCoolify } from "./support/coolify.ts";
import { cliJson, connectMcp } from "./support/program.ts";
import { configure, openStackIn, rowsOf } from "./support/stack.ts";

const INDEX = `# Docs

- Guides
  - [Wildcard certificates](/docs/wildcards): One certificate for every subdomain
  - [Swarm](https://docs.example.com/swarm)
  - [Trap](javascript:alert(1)): Not a page
`;
const unreachable = { edge: { provider: "caddy", url: "http://127.0.0.1:1" } };

async function serveText(reply) {
  const site = await startServer(() => ({
    route: "/",
    mutating: false,
    run: () => ({ reply, handled: true }),
  }));
  onTestFinished(() => site.close());
  return site;
}

test.each([
  ["bad gateway", "502 Bad Gateway"],
  ["why do I pay for a server that is off? it is stopped", "A stopped server is still billed"],
  ["no space left", "The disk is full: no space left on device"],
])("the notes answer %j", async (query, title) => {
  const { data } = await openStackIn(configure(unreachable)).read("stack.search_docs", { query });
  expect(rowsOf(data)[0].title).toBe(title);
});

test("a synced index is searched without the network, and a bad sync keeps it", async () => {
  const env = configure(unreachable);
  const reply = { status: 200, body: INDEX, headers: { "content-type": "text/plain" } };
  const site = await serveText(reply);
  const sync = () => cliJson(["docs", "sync", "--url", `${site.url}/docs/llms.txt`], env);
  expect(await sync()).toMatchObject({ code: 0, data: { pages: 2 } });

  reply.body = "<html>Moved</html>";
  expect(await sync()).toMatchObject({ code: 1, message: expect.stringContaining("earlier copy is kept") });

  const { data } = await openStackIn(env).read("stack.search_docs", { query: "wildcard certificate" });
  expect(rowsOf(data)[0]).toMatchObject({
    title: "Wildcard certificates",
    url: `${site.url}/docs/wildcards`,
  });
  expect(site.requests).toHaveLength(2);
});

test("an index saved with CRLF reads the same", () => {
  const base = "https://docs.example.com/";
  expect(parseIndex(INDEX.replaceAll("\n", "\r\n"), base)).toEqual([
    {
      title: "Wildcard certificates",
      text: "One certificate for every subdomain",
      url: `${base}docs/wildcards`,
    },
    { title: "Swarm", text: "", url: `${base}swarm` },
  ]);
});

describe("over MCP", () => {
  async function connect() {
    const sim = await startTestCoolify();
    const { client } = await connectMcp(
      configure({ apps: { provider: "coolify", url: sim.url, token: sim.token } }),
    );
    return { sim, client };
  }

  test("prompts name their target as text", async () => {
    const { client } = await connect();
    expect((await client.listPrompts()).prompts.map(({ name }) => name)).toContain("explain_failed_deploy");
    const { messages } = await client.getPrompt({
      name: "troubleshoot_application",
      arguments: { application: 'a"b' },
    });
    expect(messages[0].content.text).toContain('"a\\"b"');
    await expect(client.getPrompt({ name: "troubleshoot_application" })).rejects.toThrow(
      /Pass "application"/,
    );
  });

  test("resources are read under our addresses and Coolify's", async () => {
    const { sim, client } = await connect();
    const read = async (uri) => JSON.parse((await client.readResource({ uri })).contents[0].text);
    expect((await read("stackhand://resource/shop.example.com")).data.name).toBe("shop");
    expect((await read(`coolify://application/${sim.application("api").uuid}`)).data.name).toBe("api");
    expect((await read("coolify://overview")).outcome).toBe("ok");
    await expect(read("stackhand://resource/shpo")).rejects.toThrow(/Nearest: shop/);
  });
});
