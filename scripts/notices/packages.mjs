// Finds the third-party packages that reach a user: those in the bundle, and those that npm installs beside it.
import { existsSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join, resolve } from "node:path";

/** A path up to its innermost package. The group is the package's name. */
const PACKAGE_PATH = /^.*node_modules\/((?:@[^/]+\/)?[^/]+)/;
/** The comment that esbuild and Rolldown put before each module that they inline. */
const MODULE_COMMENT = /^\s*\/\/(?:#region)? \S*node_modules\/\S+$/gm;

const readJson = (path) => JSON.parse(readFileSync(path, "utf8"));

function readPackage(folder) {
  const { name, version, license } = readJson(join(folder, "package.json"));
  return { name, title: `${name} ${version}`, license, folder };
}

/** The packages that contribute code to esbuild's outputs, and the packages that those have inlined. */
export function listBundledPackages(metafiles, root) {
  const files = metafiles
    .flatMap(({ outputs }) => Object.values(outputs))
    .flatMap(({ inputs }) => Object.entries(inputs))
    .filter(([path, { bytesInOutput }]) => bytesInOutput > 0 && PACKAGE_PATH.test(path))
    .map(([path]) => path);
  const folderOf = (file) => PACKAGE_PATH.exec(file)[0];

  return [...new Set(files.map(folderOf))].flatMap((folder) => {
    const outer = readPackage(resolve(root, folder));
    const inlined = files
      .filter((file) => file.startsWith(`${folder}/`) && folderOf(file) === folder)
      .flatMap((file) => listInlinedNames(resolve(root, file)));
    return [outer, ...[...new Set(inlined)].map((name) => readInlinedPackage(name, outer))];
  });
}

/** A published file may itself be a bundle. Its comments or its source map then name the packages in it. */
function listInlinedNames(file) {
  const comments = readFileSync(file, "utf8").match(MODULE_COMMENT) ?? [];
  const sources = existsSync(`${file}.map`) ? readJson(`${file}.map`).sources : [];
  return [...comments, ...sources].flatMap((path) => PACKAGE_PATH.exec(path.trim())?.[1] ?? []);
}

/** The licence is read from an installed copy. That may be another version than the inlined one, so none is given. */
function readInlinedPackage(name, outer) {
  const folder = createRequire(join(outer.folder, "package.json"))
    .resolve.paths(name)
    .map((modules) => join(modules, name))
    .find((candidate) => existsSync(candidate));
  if (!folder) {
    throw new Error(
      `${outer.title} has ${name} inlined. Add ${name} to devDependencies, so that its licence can be read.`,
    );
  }
  return { ...readPackage(folder), title: `${name}, inlined in ${outer.title}` };
}

/** Optional packages are read from the lockfile alone, so that the list is the same on every platform. */
export function listRuntimePackages(root) {
  return Object.entries(readJson(join(root, "package-lock.json")).packages)
    .filter(([path, { dev }]) => path !== "" && !dev)
    .map(([path, { version, license, optional, devOptional }]) => {
      if (!optional && !devOptional) return readPackage(join(root, path));
      const name = PACKAGE_PATH.exec(path)[1];
      return { name, title: `${name} ${version}`, license, isOptional: true };
    });
}
