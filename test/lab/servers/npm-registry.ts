import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { HOST_ADDRESS } from "../addresses.ts";
import { PROJECT } from "../runner/requirements.ts";

/** npm's cache keeps each tarball under its hash. */
function cachedTarball(integrity) {
  const [algorithm, hash] = integrity.split("-");
  const hex = Buffer.from(hash, "base64").toString("hex");
  return `${process.env.LAB_NPM_CACHE}/${algorithm}/${hex.slice(0, 2)}/${hex.slice(2, 4)}/${hex.slice(4)}`;
}

function listLockedPackages() {
  const { packages } = JSON.parse(readFileSync(`${PROJECT}/package-lock.json`, "utf8"));
  return Object.entries(packages)
    .filter(([, { integrity }]) => integrity)
    .map(([path, entry]) => ({ name: path.split("node_modules/").at(-1), ...entry }));
}

/** An npm registry for containers. It has the packages of package-lock.json, from this machine's npm cache. */
export async function startNpmRegistry() {
  const packages = listLockedPackages();
  const missing = packages.find(
    ({ integrity, optional }) => !optional && !existsSync(cachedTarball(integrity)),
  );
  if (missing) throw new Error(`Root's npm cache lacks ${missing.name}. Run: sudo npm ci`);

  const server = createServer(({ url, headers }, response) => {
    const wanted = decodeURIComponent(url.slice(1));
    const tarball = packages.find(({ name, version }) => wanted === `${name}/-/${version}.tgz`);
    if (tarball && existsSync(cachedTarball(tarball.integrity)))
      return response.end(readFileSync(cachedTarball(tarball.integrity)));
    const versions = packages
      .filter(({ name }) => name === wanted)
      .map(({ name, version, integrity }) => [
        version,
        { name, version, dist: { integrity, tarball: `http://${headers.host}/${name}/-/${version}.tgz` } },
      ]);
    response.writeHead(versions.length > 0 ? 200 : 404, { "content-type": "application/json" });
    response.end(JSON.stringify({ name: wanted, versions: Object.fromEntries(versions) }));
  });
  await once(server.listen(0, HOST_ADDRESS), "listening");
  return {
    url: `http://${HOST_ADDRESS}:${server.address().port}`,
    stop: () => server.close().closeAllConnections(),
  };
}
