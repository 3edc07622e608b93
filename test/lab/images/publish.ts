import { createHash } from "node:crypto";
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  symlinkSync,
} from "node:fs";
import { dirname } from "node:path";
import { docker, run, writeConfig } from "../programs.ts";
import { PROJECT } from "../runner/requirements.ts";
import { REGISTRY_DATA } from "../servers/registry.ts";
import { BASE_FILES, RECIPES } from "./recipes.ts";

const CACHE = `${PROJECT}/.tools/lab-images`;
const MAX_CACHE_ENTRIES = 3;

/** Changes with this folder, with any Debian package, which may hold a library, and with conda-forge's builds. */
async function cacheKey() {
  const hash = createHash("sha256");
  const folder = `${PROJECT}/test/lab/images`;
  for (const name of readdirSync(folder)) hash.update(readFileSync(`${folder}/${name}`));
  hash.update(await run("dpkg-query", ["--show"]));
  hash.update(readdirSync(`${PROJECT}/.tools/lab/conda-meta`).join());
  return hash.digest("hex").slice(0, 16);
}

async function copyInto(root, files) {
  for (const [target, source] of files) {
    mkdirSync(dirname(root + target), { recursive: true });
    await run("cp", ["--recursive", "--dereference", source, root + target]);
  }
}

async function librariesBelow(root) {
  const programs = ["-type", "f", "(", "-executable", "-o", "-name", "*.so", ")"];
  // ldd fails on scripts and on static programs, and still lists the others.
  const listing = await run("find", [root, ...programs, "-exec", "ldd", "{}", "+"]).catch(
    (error) => error.stdout,
  );
  return [...new Set(listing.match(/\/\S+(?= \(0x)/g))];
}

async function createFilesystem(root, { files, user }) {
  await copyInto(root, Object.entries({ ...BASE_FILES, ...files }));
  await copyInto(
    root,
    (await librariesBelow(root)).map((path) => [path, path]),
  );
  for (const command of (await run("/bin/busybox", ["--list"])).split("\n")) {
    if (command !== "busybox") symlinkSync("busybox", `${root}/bin/${command}`);
  }
  await run("mkdir", ["--mode=1777", `${root}/tmp`]);
  const users = [{ name: "root", id: 0 }, user].filter(Boolean);
  writeConfig(
    `${root}/etc/passwd`,
    users.map(({ name, id, home = "/tmp" }) => `${name}:x:${id}:${id}::${home}:/bin/sh\n`).join(""),
  );
  writeConfig(`${root}/etc/group`, users.map(({ name, id }) => `${name}:x:${id}:\n`).join(""));
}

/** Makes an image of a recipe's files, without a name. Returns its id. */
export async function importFilesystem(recipe) {
  const dir = mkdtempSync("/tmp/image-");
  await createFilesystem(`${dir}/root`, recipe);
  await run("tar", ["--create", "--file", `${dir}/root.tar`, "--directory", `${dir}/root`, "."]);
  const id = await docker("import", "--change", "ENV PATH=/usr/local/bin:/bin", `${dir}/root.tar`);
  rmSync(dir, { recursive: true });
  return id;
}

async function importAndPush(recipe) {
  const base = await importFilesystem(recipe);
  const dir = mkdtempSync("/tmp/image-");
  // `docker import --change` does not take STOPSIGNAL.
  for (const [image, instructions] of Object.entries(recipe.images)) {
    writeConfig(`${dir}/build/Dockerfile`, [`FROM ${base}`, ...instructions].join("\n"));
    await docker("build", "--tag", image, `${dir}/build`);
    await docker("push", image);
  }
  // So that a first run, like any other, has only what it pulls.
  await docker("rmi", ...Object.keys(recipe.images));
  rmSync(dir, { recursive: true });
}

function trimCache() {
  const entries = readdirSync(CACHE).map((name) => `${CACHE}/${name}`);
  entries.sort((a, b) => statSync(b).mtimeMs - statSync(a).mtimeMs);
  for (const entry of entries.slice(MAX_CACHE_ENTRIES)) rmSync(entry, { recursive: true });
}

/** Fills the registry from the cache, or else makes the images and caches the registry's data. */
export async function publishImages() {
  const cached = `${CACHE}/${await cacheKey()}`;
  const copy = (from, to) => run("cp", ["--recursive", "--no-target-directory", from, to]);
  if (existsSync(cached)) return copy(cached, REGISTRY_DATA);

  process.stdout.write("Making the lab's images. Later runs take them from .tools/lab-images.\n");
  await Promise.all(Object.values(RECIPES).map(importAndPush));
  // A kill in the middle of the copy must not leave an entry that looks whole.
  const partial = `${CACHE}/partial`;
  rmSync(partial, { recursive: true, force: true });
  mkdirSync(CACHE, { recursive: true });
  await copy(REGISTRY_DATA, partial);
  renameSync(partial, cached);
  trimCache();
}
