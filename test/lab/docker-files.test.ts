import {
  chmodSync,
  chownSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { describe, expect, onTestFinished, test } from "vitest";
import { filesOf } from "../../src/providers/docker/host/files.ts";
import { MAX_FILE_BYTES } from "../../src/transport/files/types.ts";
import { scratchDir } from "../support/stack.ts";
import { openBox } from "./docker-context.ts";
import { SITE } from "./images/recipes.ts";
import { docker, dockerLines, run } from "./programs.ts";
import { DOCKER_TCP } from "./servers/engine.ts";
import { startSshd } from "./servers/sshd.ts";

const SOCKET = "unix:///var/run/docker.sock";
const ODD = `-it's $(x) "ü" \\\\ ${"long".repeat(30)}`;
const OLD = Buffer.from("old.example.com {\r\n\trespond old\r\n}\r\n");
const SHORT = Buffer.from([0xef, 0xbb, 0xbf, 0x27, 0xff, 0x00, 0x5c]);
const LONG = Buffer.alloc(MAX_FILE_BYTES, "# a comment\n");

/** A folder with a Caddyfile that belongs to another user, links, and an odd name. */
function makeFolder() {
  const dir = scratchDir("/data");
  mkdirSync(`${dir}/sites`);
  writeFileSync(`${dir}/sites/${ODD}`, "odd");
  writeFileSync(`${dir}/Caddyfile`, OLD);
  chownSync(`${dir}/Caddyfile`, 1234, 5678);
  chmodSync(`${dir}/Caddyfile`, 0o640);
  symlinkSync("sites", `${dir}/enabled`);
  symlinkSync("../Caddyfile", `${dir}/sites/link`);
  symlinkSync("none", `${dir}/.dangling`);
  return dir;
}

async function startWeb(...args) {
  onTestFinished(() => docker("rm", "--force", "--volumes", "web"));
  await docker("run", "--detach", "--name", "web", "--network", "none", ...args, SITE, "sleep", "600");
}

async function open(settings, container) {
  const { context } = await openBox(settings);
  return (options) => filesOf(context(options), container);
}

const identityOf = (path) => (({ ino, uid, gid, mode }) => ({ ino, uid, gid, mode }))(statSync(path));
const seenInside = (path) => docker("exec", "web", "sh", "-c", 'md5sum < "$0"', path);
const seenOutside = (path) => run("sh", ["-c", 'md5sum < "$0"', path]);
const helpers = () => dockerLines("ps", "--all", "--quiet", "--filter", "label=stackhand.helper");

describe.each([
  ["a local host", () => SOCKET, undefined],
  ["a host over ssh", async () => (await startSshd()).url, undefined],
  ["a host through a container's mount", () => DOCKER_TCP, undefined],
  ["a stopped container over ssh", async () => (await startSshd()).url, "web"],
])("%s", (_, urlOf, container) => {
  test("has its files read, listed and replaced", async () => {
    const dir = makeFolder();
    await startWeb("--volume", `${dir}:/etc/caddy:ro`);
    if (container) await docker("kill", "web");
    const files = await open({ url: await urlOf() }, container);
    const root = container ? "/etc/caddy" : dir;

    expect(await files().read(`${root}/enabled/link`)).toEqual(OLD);
    expect(String(await files().read(`${root}/sites/${ODD}`))).toBe("odd");
    for (const missing of ["none", ".dangling", "Caddyfile/below"]) {
      expect(await files().read(`${root}/${missing}`)).toBeUndefined();
      expect(await files().list(`${root}/${missing}`)).toEqual([]);
    }
    await expect(files().read(`${root}/sites`)).rejects.toThrow("is not a file");
    expect((await files().list(root)).sort()).toEqual([".dangling", "Caddyfile", "enabled/", "sites/"]);
    expect((await files().list(`${root}/enabled/`)).sort()).toEqual([ODD, "link"]);

    const identity = identityOf(`${dir}/Caddyfile`);
    expect(await files({ mayMutate: false }).whyReadOnly(`${root}/Caddyfile`)).toBeUndefined();
    await expect(files({ mayMutate: false }).replace(`${root}/Caddyfile`, SHORT)).rejects.toThrow(
      "may only read",
    );
    for (const content of [LONG, SHORT]) {
      await files().replace(`${root}/enabled/link`, content);
      expect(readFileSync(`${dir}/Caddyfile`).equals(content)).toBe(true);
      expect((await files().read(`${root}/Caddyfile`)).equals(content)).toBe(true);
    }
    await files().replace(`${root}/sites/${ODD}`, Buffer.alloc(0), root);
    expect(await files().read(`${root}/sites/${ODD}`)).toHaveLength(0);
    expect(identityOf(`${dir}/Caddyfile`)).toEqual(identity);
    expect(readdirSync(dir, { recursive: true }).filter((name) => name.includes("stackhand"))).toEqual([]);
    expect(await helpers()).toEqual([]);

    writeFileSync(`${dir}/big`, Buffer.alloc(MAX_FILE_BYTES + 1));
    await expect(files().read(`${root}/big`)).rejects.toThrow("larger than 1 MiB");
  });
});

test.each(["ro", "rw"])("a file that is mounted by itself (%s) changes inside and outside", async (mode) => {
  const source = `${makeFolder()}/Caddyfile`;
  const path = "/etc/caddy/Caddyfile";
  await startWeb("--read-only", "--user", "1234", "--volume", `${source}:${path}:${mode}`);
  const files = await open({ url: SOCKET }, "web");
  const identity = identityOf(source);
  await files().replace(path, SHORT);
  expect(readFileSync(source)).toEqual(SHORT);
  expect(await seenInside(path)).toBe(await seenOutside(source));
  expect(identityOf(source)).toEqual(identity);

  // An editor saves by renaming, which leaves the container with the old inode.
  writeFileSync(`${source}.new`, SHORT);
  renameSync(`${source}.new`, source);
  const replacing = files().replace(path, OLD);
  await (mode === "ro" ? expect(replacing).rejects.toThrow("Restart web") : replacing);
  expect(readFileSync(source)).toEqual(mode === "ro" ? SHORT : OLD);
  expect(await seenInside(path)).toBe(await seenOutside(source));
  expect(await helpers()).toEqual([]);
});

test("a container that mounts a file by itself sees a change that is made on the host over ssh", async () => {
  const source = `${makeFolder()}/Caddyfile`;
  await startWeb("--volume", `${source}:/Caddyfile:ro`);
  const files = await open({ url: (await startSshd()).url });
  for (const text of ["first", "second"]) {
    await files().replace(source, Buffer.from(text));
    expect(await docker("exec", "web", "cat", "/Caddyfile")).toBe(text);
  }
  await docker("restart", "--time", "0", "web");
  expect(await docker("exec", "web", "cat", "/Caddyfile")).toBe("second");
});

test("a file in a volume is replaced, and one in the container's own layer is said not to last", async () => {
  await startWeb("--volume", "config:/config");
  await docker("exec", "web", "sh", "-c", "echo a | tee /config/Caddyfile /Own; ln -s /config /etc/caddy");
  const files = await open({ url: SOCKET }, "web");
  expect(await files().whyReadOnly("/etc/caddy/Caddyfile")).toBeUndefined();
  expect(await files().whyReadOnly("/Own")).toContain("lost when the container is recreated");
  for (const path of ["/etc/caddy/Caddyfile", "/Own"]) {
    await files().replace(path, Buffer.from("new"));
    expect(await docker("exec", "web", "cat", path)).toBe("new");
  }
});

test("the caller's limits hold, and a host path that no container has is refused", async () => {
  const dir = makeFolder();
  const path = `${dir}/Caddyfile`;
  for (const [settings, cause] of [
    [{ capability: "read" }, 'capability "write"'],
    [{ deny: ["docker.run_command"] }, "needs docker.run_command"],
  ]) {
    const files = await open({ url: SOCKET, ...settings });
    expect(await files().whyReadOnly(path)).toContain(cause);
    await expect(files().replace(path, SHORT)).rejects.toThrow(cause);
  }
  expect(readFileSync(path)).toEqual(OLD);

  const remote = await open({ url: DOCKER_TCP });
  await expect(remote().read(path)).rejects.toThrow("no container mounts that path");
  symlinkSync("/etc/hostname", `${dir}/outside`);
  await startWeb("--volume", `${dir}:/etc/caddy`);
  await expect(remote().read(`${dir}/outside`)).rejects.toThrow("no container mounts that path");
});

test("a full disk leaves the old content", async () => {
  const dir = scratchDir("/data");
  await run("mount", ["-t", "tmpfs", "-o", "size=16k", "small", dir]);
  onTestFinished(() => run("umount", [dir]));
  writeFileSync(`${dir}/Caddyfile`, OLD);
  const files = await open({ url: (await startSshd()).url });
  await expect(files().replace(`${dir}/Caddyfile`, LONG)).rejects.toMatchObject({
    message: expect.stringContaining("the disk is full"),
    impact: "none",
  });
  expect(readFileSync(`${dir}/Caddyfile`)).toEqual(OLD);
  expect(readdirSync(dir)).toEqual(["Caddyfile"]);
});
