import { spawnSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import https from "node:https";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import * as z from "zod";
import { startBackend } from "../../test/support/caddy.ts";
import { outputIfInstalled } from "../../test/support/installed.ts";
import { scratchDir } from "../../test/support/stack.ts";
import { Redactor } from "../redact/redactor.ts";
import { ProviderClient } from "./client.ts";
import { MAX_REPLY_BYTES } from "./exchange.ts";

const GET = { method: "GET", path: "/thing" };

function clientFor(url, { mayMutate = true, access = async () => ({ headers: {} }) } = {}) {
  const client = new ProviderClient(
    { name: "up", url, timeoutMs: 30_000 },
    "/api",
    { explain: () => ({}) },
    access,
  );
  onTestFinished(() => client.close());
  return client.within({ deadline: Date.now() + 30_000, mayMutate, redactor: new Redactor() });
}

async function serve(listener, options) {
  const spy = vi.fn(listener);
  return { spy, http: clientFor(`http://${(await startBackend(spy)).address}/prefix`, options) };
}

test("values are encoded, in the path and in the query", async () => {
  const { http } = await serve((request, response) => response.end(request.url));
  const request = {
    method: "GET",
    path: "/a/{id}/{rest}",
    params: { id: "x?y#z %", rest: ["ü", 0] },
    query: { q: "a&b=c", no: undefined },
  };
  expect((await http.send(request)).text).toBe("/prefix/api/a/x%3Fy%23z%20%25/%C3%BC/0?q=a%26b%3Dc");
});

test("a client for reading sends nothing that changes things, whatever its method", async () => {
  const { http, spy } = await serve((_, response) => response.end(), { mayMutate: false });
  for (const request of [
    { ...GET, method: "POST" },
    { ...GET, mutates: true },
  ]) {
    await expect(http.send(request)).rejects.toMatchObject({ reason: "capability" });
  }
  expect(spy).not.toHaveBeenCalled();
  expect((await http.send({ ...GET, method: "POST", mutates: false })).status).toBe(200);
});

test("a reply above the limit is refused on its header alone", async () => {
  const { http } = await serve((_, response) =>
    response.writeHead(200, { "content-length": MAX_REPLY_BYTES + 1 }).write("["),
  );
  await expect(http.send(GET)).rejects.toMatchObject({ reason: "too_large" });
});

test("an endless reply is cut off at the limit", async () => {
  const chunk = Buffer.alloc(1 << 20, " ");
  const { http } = await serve((_, response) => {
    const pump = () => response.write(chunk);
    response.on("drain", pump);
    pump();
  });
  await expect(http.send(GET)).rejects.toMatchObject({ reason: "too_large" });
});

test("reads share a bounded number of kept-alive connections", async () => {
  const sockets = new Set();
  const { http } = await serve((request, response) => {
    sockets.add(request.socket);
    setTimeout(() => response.end("\ufeff1"), 5);
  });
  expect(await Promise.all(Array.from({ length: 40 }, () => http.json(GET, z.number())))).toEqual(
    Array(40).fill(1),
  );
  expect(sockets.size).toBe(8);
});

test("the credential is fetched once, and again only after a 401", async () => {
  const access = vi.fn(async () => ({ headers: {} }));
  const statuses = [200, 200, 401, 200];
  const { http } = await serve((_, response) => response.writeHead(statuses.shift()).end(), { access });
  await Promise.all([http.send(GET), http.send(GET)]);
  await expect(http.send(GET)).rejects.toMatchObject({ reason: "credential_rejected" });
  expect(access).toHaveBeenCalledTimes(1);
  await http.send(GET);
  expect(access).toHaveBeenCalledTimes(2);
});

describe.skipIf(!outputIfInstalled("openssl", ["version"]))("TLS", () => {
  test("an unknown certificate is refused whatever the environment says, until its authority is given", async () => {
    const [key, cert] = ["key.pem", "cert.pem"].map((name) => join(scratchDir(), name));
    const subject = ["-subj", "/CN=up.test", "-addext", "subjectAltName=DNS:up.test"];
    spawnSync("openssl", [
      "req",
      "-x509",
      "-newkey",
      "rsa:2048",
      "-nodes",
      "-keyout",
      key,
      "-out",
      cert,
      ...subject,
    ]);
    const server = https.createServer({ key: readFileSync(key), cert: readFileSync(cert) }, (_, response) =>
      response.end("hi"),
    );
    await once(server.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => server.close());
    vi.stubEnv("NODE_TLS_REJECT_UNAUTHORIZED", "0");
    onTestFinished(() => vi.unstubAllEnvs());

    const url = `https://up.test:${server.address().port}`;
    await expect(clientFor(url).send({ ...GET, method: "POST" })).rejects.toMatchObject({
      impact: "none",
      message: expect.stringContaining("caFile"),
    });
    const access = async () => ({ headers: {}, ca: readFileSync(cert, "utf8") });
    expect((await clientFor(url, { access }).send(GET)).text).toBe("hi");
  });
});
