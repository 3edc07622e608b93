import { describe, expect, test } from "vitest";
import { caddyPrograms } from "../../../test/support/caddy.ts";
import { openLiveStack } from "../../../test/support/live-stack.ts";
import { rowsOf } from "../../../test/support/stack.ts";
import { callerWithKey } from "./caller.ts";

const keyAllowing = (...allow) => ({
  caller: callerWithKey({ id: 1, name: "ci", capability: "full", allow }),
});
const APPLICATIONS = ["coolify.list_applications", "coolify.get_application"];
const pathsOf = ({ requests }) => requests.map(({ path }) => path.replace("/api/v1", ""));

describe.skipIf(caddyPrograms.length === 0)("with every kind of provider", () => {
  test("a near miss names nothing that the key may not list, and no other provider is asked", async () => {
    const { call, hetzner, caddyui } = await openLiveStack();
    const asked = () =>
      hetzner.cloud.requests.length + hetzner.account.requests.length + caddyui.requests.length;
    const before = asked();

    const missed = await call("get", { target: "balancr" }, keyAllowing(...APPLICATIONS));
    expect(missed.reason).toBe("not_found");
    expect(JSON.stringify(missed)).not.toContain("balancer");
    expect((await call("get", { target: "shop-db" }, keyAllowing(...APPLICATIONS))).reason).toBe("not_found");
    expect(asked()).toBe(before);

    expect((await call("get", { target: "balancr" })).message).toContain("Nearest: balancer");
  });

  test("neighbours, diagnoses, reports and impact make only the requests that the key allows", async () => {
    const { call, coolify, hetzner } = await openLiveStack();
    const key = keyAllowing(...APPLICATIONS, "coolify.list_databases", "coolify.get_database");

    const database = await call("get", { target: "shop-db" }, key);
    expect(database.unchecked).toContainEqual({
      source: "apps",
      message: expect.stringContaining("The settings of 3 applications were not read"),
    });
    await call("diagnose", {}, key);
    await call("diagnose", { target: "shop.example.com" }, key);
    await call("changes", { target: "shoq" }, key);
    for (const topic of ["overview", "cost", "unused", "exposure", "backups", "capacity"])
      await call("report", { topic }, key);

    expect(pathsOf(coolify).filter((path) => /envs|deployments|backups|services/.test(path))).toEqual([]);
    expect(hetzner.cloud.requests).toEqual([]);

    const { data } = await call("get", { target: "shop-db" });
    expect(rowsOf(data.neighbours)).toContainEqual(
      expect.objectContaining({ relation: "needed_by", name: "shop" }),
    );
  });

  test("a connection's deny list binds them too", async () => {
    const { call, coolify } = await openLiveStack({ settings: { apps: { deny: ["coolify.*_variables"] } } });
    const { data } = await call("get", { target: "shop" });
    expect(rowsOf(data.neighbours).map(({ name }) => name)).not.toContain("shop-db");
    expect(pathsOf(coolify).filter((path) => path.endsWith("/envs"))).toEqual([]);
  });

  test("a key that may only write finds its target by ref, and is told so for a name", async () => {
    const { call, coolify } = await openLiveStack();
    const key = keyAllowing("coolify.stop_application");
    const stop = (target) => call("control", { action: "stop", targets: [target], dry_run: true }, key);

    expect(await stop("api")).toMatchObject({
      reason: "capability",
      message: expect.stringContaining("Pass a ref"),
    });
    expect((await stop(`apps/application/${coolify.application("api").uuid}`)).outcome).toBe("planned");
  });
});
