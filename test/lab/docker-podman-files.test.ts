import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { filesOf } from "../../src/providers/docker/host/files.ts";
import { scratchDir } from "../support/stack.ts";
import { openBox } from "./docker-context.ts";
import { SITE } from "./images/recipes.ts";
import { podman, startPodman } from "./servers/podman.ts";

test("Podman's containers have their files read, listed and replaced", async () => {
  const engine = await startPodman();
  onTestFinished(engine.stop);
  await podman("pull", "--quiet", "--tls-verify=false", SITE);
  const dir = scratchDir("/data");
  mkdirSync(`${dir}/sites`);
  writeFileSync(`${dir}/sites/shop`, "old");
  symlinkSync("sites", `${dir}/enabled`);
  const mounts = [`-v${dir}:/etc/caddy:ro`, `-v${dir}/sites/shop:/shop:ro`];
  await engine.container("run", "web", "--detach", "--network=none", ...mounts, SITE, "sleep", "600");
  const { context } = await openBox({ url: engine.url });
  const files = () => filesOf(context(), "web");

  expect.soft((await files().list("/etc/caddy")).sort()).toEqual(["enabled/", "sites/"]);
  expect.soft(await files().read("/etc/caddy/none")).toBeUndefined();
  for (const path of ["/etc/caddy/enabled/shop", "/shop"]) {
    expect.soft(String(await files().read(path))).toBe(readFileSync(`${dir}/sites/shop`, "utf8"));
    expect.soft(await files().whyReadOnly(path)).toBeUndefined();
    await files().replace(path, Buffer.from(path));
    expect(await podman("exec", "web", "cat", "/shop")).toBe(path);
  }
  expect(await podman("ps", "--all", "--format", "{{.Names}}")).toBe("web");
});
