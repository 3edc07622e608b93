import { describe, expect, test } from "vitest";
import { follow, hasChromium, press, sees, useChromium } from "./support/browser.ts";
import { demoEnvironment, spawnGateway } from "./support/gateway.ts";
import { hetznerConnection, startTestHetzner } from "./support/hetzner.ts";
import { cliJson } from "./support/program.ts";
import { configure } from "./support/stack.ts";
import { atTerminal, hasPseudoTerminal } from "./support/terminal.ts";

const NO_PROBES = { STACKHAND_PROBES: "off" };
const REVIEW = "Review as one plan";

describe("the command for a link", () => {
  test("needs a person where the dashboard can do more than an agent", async () => {
    for (const [settings, capability] of [
      [{}, "write"],
      [{ approval: "human" }, "full"],
    ]) {
      const { env } = await demoEnvironment(settings, { capability });
      expect(await cliJson(["dashboard"], env)).toMatchObject({ code: 1, reason: "capability" });
    }
  });

  test.skipIf(!hasPseudoTerminal)("gives one at a terminal, for the address asked for", async () => {
    const { env } = await demoEnvironment({}, { capability: "read" });
    const { stdout } = await atTerminal(["dashboard", "--url", "https://ops.example.com/stack/mcp"], env);
    expect(stdout).toMatch(/https:\/\/ops\.example\.com\/stack\/#sign-in=[\w-]{43}/);
  });
});

describe.skipIf(!hasChromium)("in Chromium", () => {
  const openPage = useChromium();

  const linkTo = async ({ url }, env) => (await cliJson(["dashboard", "--url", url], env)).data.link;

  async function serve(env, options) {
    const gateway = await spawnGateway(env);
    const link = await linkTo(gateway, env);
    return { ...gateway, link, page: await openPage(link, options) };
  }

  async function serveDemo() {
    const { sim, env } = await demoEnvironment({}, { env: NO_PROBES });
    return { sim, ...(await serve(env)) };
  }

  test("an operator signs in, makes a key, approves its plan, undoes that, lowers the key and runs a tool", async () => {
    const { page, sim, url, connect, lines } = await serveDemo();
    const dialog = page.getByRole("dialog");
    await sees(page, `${url}/mcp`);
    await sees(page, "healthy");
    expect([page.url(), ...lines].join()).not.toContain("sign-in=");

    await follow(page, "Keys");
    await press(page, "Create a key");
    await dialog.getByLabel("Name").fill("helper");
    await dialog.getByRole("radio", { name: /^write/ }).check();
    await press(dialog, "Create");
    const key = await dialog.getByText(/^shk_/).textContent();
    await press(dialog, "Done");
    await dialog.waitFor({ state: "detached" });
    expect(await page.content()).not.toContain(key);

    const agent = await connect(key);
    const args = { uuid: "blog", git_repository: "example/other" };
    const plan = await agent.call("write_operation", { operation: "coolify.update_application", args });
    expect(plan.outcome).toBe("planned");
    await follow(page, "Changes");
    await follow(page, "Review");
    await sees(page.locator("del"), "example/blog");
    await sees(page.locator("ins"), "example/other");
    await press(page, "Approve and run");
    await sees(page, "approved by a person");
    expect((await agent.call("changes", { change: plan.change })).outcome).toBe("ok");
    expect(sim.application("blog").git_repository).toBe("example/other");

    await press(page, "Undo");
    await press(dialog, "Approve and run");
    await sees(dialog.getByRole("status"), /^ok$/);
    expect(sim.application("blog").git_repository).toBe("example/blog");
    await page.keyboard.press("Escape");

    await follow(page, "Keys");
    await press(page, "Change helper");
    await dialog.getByRole("radio", { name: /^read/ }).check();
    await press(dialog, "Save");
    await dialog.waitFor({ state: "detached" });
    expect((await agent.call("control", { targets: ["shop"], action: "stop" })).reason).toBe("capability");

    await follow(page, "Run");
    await follow(page, "set_env");
    await page.getByLabel("targets").fill("shop");
    await page.getByLabel("set", { exact: true }).fill('{"LOG_LEVEL": "debug"}');
    await press(page, "Review");
    await press(page, "Approve and run");
    await sees(page.getByRole("status"), /^ok$/);
    expect(sim.env(sim.application("shop"), "LOG_LEVEL").value).toBe("debug");
  });

  test("raising a key and revoking it ask first, all by keyboard", async () => {
    const { page, makeKey, connect, rpc } = await serveDemo();
    const agent = await connect(await makeKey({ name: "helper", capability: "read" }));
    const dialog = page.getByRole("dialog");
    const enter = (within, name) => within.getByRole("button", { name, disabled: false }).press("Enter");
    await page.getByRole("link", { name: "Keys", exact: true }).press("Enter");
    await enter(page, "Change helper");
    await dialog.getByRole("radio", { name: /^read/ }).press("ArrowDown");
    await dialog.getByRole("button", { name: "Save", disabled: false }).waitFor();
    await page.keyboard.press("Enter");
    await sees(dialog, "Raise helper to write?");
    expect(await agent.toolNames()).not.toContain("control");
    await enter(dialog, "Raise to write");
    await dialog.waitFor({ state: "detached" });
    expect(await agent.toolNames()).toContain("control");
    await expect.poll(() => page.evaluate(() => document.activeElement.ariaLabel)).toBe("Change helper");

    await page.keyboard.press("Tab");
    await page.keyboard.press("Enter");
    await enter(dialog, "Revoke");
    await sees(page, "No agent has a key");
    expect((await rpc(agent.key, "tools/list")).status).toBe(401);
  });

  test.each([
    ["the page has loaded", "DOMContentLoaded"],
    ["the first section is drawn", "drawn"],
  ])("an address that changes as soon as %s is followed", async (_, moment) => {
    const { env } = await demoEnvironment({}, { env: NO_PROBES });
    const gateway = await spawnGateway(env);
    const page = await openPage("about:blank");
    await page.addInitScript((type) => {
      addEventListener(type, () => location.assign("#/keys"), { once: true });
      new MutationObserver(() => {
        if (document.querySelector(".shell")) dispatchEvent(new Event("drawn"));
      }).observe(document, { childList: true, subtree: true });
    }, moment);
    await page.goto(await linkTo(gateway, env));
    await sees(page, "Create a key");
  });

  test("a plan that is cancelled or rejected changes nothing, and waits no longer", async () => {
    const { page, sim, agent } = await serveDemo();
    const asking = await agent({ capability: "write" });
    await page.goto(`${new URL(page.url()).origin}/#/run/coolify.stop_application`);
    await page.getByLabel("uuid").fill("shop");
    await page.keyboard.press("Enter");
    await press(page, "Cancel");

    const plan = await asking.call("write_operation", {
      operation: "coolify.delete_application",
      args: { uuid: "blog" },
    });
    await follow(page, "Changes");
    await follow(page, "Delete application blog");
    await press(page, "Reject");
    await page.getByLabel("Reason").fill("We still read it");
    await press(page, "Reject the plan");
    await sees(page.getByRole("status"), "We still read it");
    expect((await asking.call("changes", { change: plan.change })).message).toContain("We still read it");
    await follow(page, "Changes");
    await sees(page, "No plan is waiting");
    expect(sim.requests.filter(({ mutating }) => mutating)).toEqual([]);
  });

  test("a second Enter or click does not answer the question about raising a key", async () => {
    const { page, makeKey, connect } = await serveDemo();
    const agent = await connect(await makeKey({ name: "helper", capability: "read" }));
    await follow(page, "Keys");
    await press(page, "Change helper");
    await page.getByRole("radio", { name: /^full/ }).check();
    await page.getByRole("button", { name: "Save", disabled: false }).press("Enter");
    await sees(page.locator("h2:focus"), "Raise helper to full?");
    await page.keyboard.press("Enter");
    await page.getByRole("button", { name: "Raise to full" }).hover();
    await page.mouse.down({ clickCount: 2 });
    await page.mouse.up({ clickCount: 2 });
    await press(page, "Cancel");
    expect(await agent.toolNames()).not.toContain("control");
  });

  test("the operator's own plan goes when it is left, but runs if it was approved", async () => {
    const { page, sim, url } = await serveDemo();
    const withdrawal = () => page.waitForResponse((reply) => reply.url().endsWith("/reject") && reply.ok());
    const closeBeforeAnswer = async (button) => {
      const held = [];
      await page.route("**/call", (route) => held.push(route));
      await press(page, button);
      await page.getByRole("dialog").waitFor();
      await page.keyboard.press("Escape");
      await page.getByRole("dialog").waitFor({ state: "detached" });
      await expect.poll(() => held).not.toEqual([]);
      for (const route of held) await route.continue();
      await page.unroute("**/call");
    };

    await sees(page, "Connect an agent");
    await page.goto(`${url}/#/run/coolify.stop_application`);
    await page.getByLabel("uuid").fill("shop");
    await press(page, "Review");
    await sees(page.locator(".card :focus"), "coolify.stop_application");
    const resource = encodeURIComponent(`apps/application/${sim.application("shop").uuid}`);
    await Promise.all([withdrawal(), page.goto(`${url}/#/resource/${resource}`)]);
    await page.getByRole("button", { name: "Stop" }).waitFor();
    await Promise.all([withdrawal(), closeBeforeAnswer("Stop")]);

    await press(page, "Stop");
    await page.getByRole("button", { name: "Approve and run" }).waitFor();
    await closeBeforeAnswer("Approve and run");
    await expect.poll(() => sim.requests.filter(({ mutating }) => mutating).length).toBe(1);
    await follow(page.getByRole("navigation", { name: "Sections" }), "Changes");
    await sees(page, "No plan is waiting");
  });

  test("HTML in a name or a log stays text", async () => {
    const { page, sim, agent } = await serveDemo();
    const name = '<img src=x onerror="alert(1)"><b>bold</b>';
    const { uuid } = sim.addApplication({ name, sim: { logs: [`<script>alert(2)</script> ${name}`] } });
    await (await agent({ name })).call("write_operation", {
      operation: "coolify.delete_application",
      args: { uuid },
    });
    const origin = new URL(page.url()).origin;
    const resource = `resource/${encodeURIComponent(`apps/application/${uuid}`)}`;
    const pages = [
      "status",
      "infrastructure",
      "infrastructure/resources",
      resource,
      `${resource}/logs`,
      "changes",
      "changes/audit",
      "keys",
    ];
    for (const path of pages) {
      await page.goto(`${origin}/#/${path}`);
      await page.reload();
      await sees(page.locator(path.endsWith("logs") ? "pre" : "main"), name);
      expect([path, await page.locator("main :is(img, b, script)").count()]).toEqual([path, 0]);
    }
  });

  test("resources are ticked into one plan by keyboard, for an action that they all have", async () => {
    const { page, sim } = await serveDemo();
    const dialog = page.getByRole("dialog");
    const tick = (name) => page.getByRole("checkbox", { name, exact: true }).press("Space");
    const states = () => ["blog", "docs", "shop"].map((name) => sim.application(name).status.split(":")[0]);
    await page.goto(`${new URL(page.url()).origin}/#/infrastructure/resources`);
    await tick("Application blog");
    await tick("Application docs");
    await sees(page, /^2 of \d+ selected$/);
    expect(
      await page.getByRole("checkbox", { name: "Select all" }).evaluate((box) => box.indeterminate),
    ).toBe(true);
    expect(await page.getByRole("checkbox", { name: /^Project/ }).count()).toBe(0);
    expect(await page.getByRole("button", { name: REVIEW }).isDisabled()).toBe(true);

    await page.getByLabel("Action").selectOption("stop");
    await page.getByRole("button", { name: REVIEW, disabled: false }).press("Enter");
    await sees(dialog, "stop application docs");
    expect(states()).toEqual(["running", "running", "running"]);
    await dialog.getByRole("button", { name: "Approve and run", disabled: false }).press("Enter");
    await sees(dialog.getByRole("status"), /^ok$/);
    expect(states()).toEqual(["exited", "exited", "running"]);
  });

  test("all findings with a fix become one plan", async () => {
    const { page, sim } = await serveDemo();
    const dialog = page.getByRole("dialog");
    const names = ["one", "two"];
    for (const name of names)
      sim.addApplication({ name, fqdn: `https://${name}.example.com`, status: "exited:unhealthy" });
    await follow(page, "Infrastructure");
    await page.getByRole("checkbox", { name: "Select all" }).check();
    await press(page, REVIEW);
    await press(dialog, "Approve and run");
    await sees(dialog.getByRole("status"), /^ok$/);
    for (const name of names) expect(sim.application(name).status).toMatch(/^running/);
  });

  test("only the unused resources that are ticked are deleted, and their names stay text", async () => {
    const sim = await startTestHetzner();
    const markup = "<b>bold</b>";
    for (const name of [markup, "kept", "spare"]) sim.addVolume({ name, size: 10 });
    const { page } = await serve(configure({ prod: hetznerConnection(sim) }, { env: NO_PROBES }));
    const dialog = page.getByRole("dialog");
    await follow(page.getByRole("navigation", { name: "Sections" }), "Cost");
    await page.getByRole("checkbox", { name: "Select all" }).check();
    await page.getByRole("checkbox", { name: "Delete volume: kept" }).uncheck();
    await press(page, REVIEW);
    await sees(dialog, markup);
    expect(await page.locator(":is(main, dialog) b").count()).toBe(0);
    await press(dialog, "Approve and run");
    await sees(dialog.getByRole("status"), /^ok$/);
    expect(sim.project.volumes.map(({ name }) => name)).toEqual(["kept"]);
  });

  test("a total that lacks a source is marked, and that source is listed once", async () => {
    const sim = await startTestHetzner();
    sim.addServer({ name: "web-1" });
    sim.account.inject({ kind: "reply", path: "/storage_boxes", status: 403, times: Infinity });
    const { page } = await serve(configure({ prod: hetznerConnection(sim) }, { env: NO_PROBES }));
    await follow(page.getByRole("navigation", { name: "Sections" }), "Cost");
    await sees(page.locator(".stat", { hasText: "A month (partial)" }), "≥");
    expect(await page.getByText("prod/storage_box", { exact: true }).count()).toBe(1);
  });

  test("a used link opens nothing, and an ended session goes back to the sign-in", async () => {
    const { page, link, env } = await serveDemo();
    await sees(page, "Connect an agent");
    await sees((await openPage(link)).getByRole("alert"), "has been used");
    await cliJson(["dashboard", "--sign-out"], env);
    await sees(page, "Sign in to Stackhand");
  });

  test("with nothing configured each page says what to do, and a stopped gateway is said too", async () => {
    const { page, child, exited } = await serve(configure({}));
    await sees(page, "stackhand init");
    for (const [section, text] of [
      ["Infrastructure", "Nothing to draw"],
      ["Cost", "No connection is configured"],
      ["Bridges", "stackhand bridge add"],
    ]) {
      await follow(page.getByRole("navigation", { name: "Sections" }), section);
      await sees(page, text);
    }
    child.kill();
    await exited;
    await follow(page, "Keys");
    await sees(page.getByRole("alert"), "does not answer");
  });

  test.each([320, 360])("the demo is full, and each page fits a phone %i pixels wide", async (width) => {
    const { lines } = await spawnGateway({}, ["demo", "serve", "--port", "0"]);
    const linkIn = () => /http\S+#sign-in=\S+/.exec(lines.join("\n"))?.[0];
    await expect.poll(linkIn).toBeDefined();
    const page = await openPage(linkIn(), { viewport: { width, height: 740 }, colorScheme: "dark" });
    const fits = async (text) => {
      await sees(page.locator("main").locator("visible=true"), text);
      expect([text, await page.evaluate(() => document.documentElement.scrollWidth)]).toEqual([text, width]);
    };
    await fits("releases");
    for (const [section, text] of [
      ["Cost", "By kind"],
      ["Changes", "a month"],
      ["Keys", "assistant"],
      ["Run", "search_operations"],
      ["Bridges", "wiki"],
      ["Infrastructure", "The server web-2 is off."],
    ]) {
      await follow(page.getByRole("navigation", { name: "Sections" }), section);
      await fits(text);
    }
    await follow(page, "web-1, running · server");
    await follow(page, "Metrics");
    await expect.poll(() => page.locator("canvas").count()).toBeGreaterThan(3);
    await fits("peak");
  });
});
