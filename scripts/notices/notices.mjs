import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { listBundledPackages, listRuntimePackages } from "./packages.mjs";

export const NOTICES_FILE = "dist/THIRD-PARTY-NOTICES.txt";

/** Licences that ask no more of a bundle than this notice. The build fails on any other. */
const ALLOWED_LICENCES = ["Apache-2.0", "BSD-2-Clause", "BSD-3-Clause", "ISC", "MIT"];
const LICENCE_FILE = /^(licen[cs]e|copying|notice)([.-]|$)/i;
const HEADING =
  "Stackhand contains or installs the third-party packages below, each under the licence that follows its name.";
const DATA_NOTE =
  "The names, categories and tags of Coolify's one-click services are extracted from https://github.com/coollabsio/coolify, " +
  "copyright 2025 Andras Bacsai, under the Apache License 2.0 (https://www.apache.org/licenses/LICENSE-2.0).";
const OPTIONAL_NOTE = "An optional package, which npm installs only on the platform that it was built for.";
const RULE = "=".repeat(80);

/** The text of the notices file, for the project in `root` and the metafiles of all its esbuild runs. */
export function renderNotices(metafiles, root) {
  const packages = [...listBundledPackages(metafiles, root), ...listRuntimePackages(root)];
  requireAllowedLicences(packages);
  const sections = packages.map(
    (each) =>
      `${RULE}\n${each.title} (${each.license})\n\n${each.isOptional ? OPTIONAL_NOTE : readLicence(each)}`,
  );
  return `${[HEADING, DATA_NOTE, ...new Set(sections.sort())].join("\n\n")}\n`;
}

function requireAllowedLicences(packages) {
  const refused = packages.filter(({ license }) => !ALLOWED_LICENCES.includes(license));
  if (refused.length === 0) return;
  const list = refused.map(({ title, license }) => `${title} (${license ?? "no licence"})`).join(", ");
  throw new Error(
    `Licence not allowed: ${list}. Use another package, or review the licence and add it to ALLOWED_LICENCES in scripts/notices/notices.mjs.`,
  );
}

/** For a package that is published without a licence file, `licences/` holds the text from its README or repository. */
function readLicence({ name, title, folder }) {
  const shipped = readdirSync(folder)
    .filter((file) => LICENCE_FILE.test(file))
    .map((file) => join(folder, file));
  const files = [...shipped, fileURLToPath(new URL(`licences/${name}.txt`, import.meta.url))].filter(
    existsSync,
  );
  if (files.length === 0)
    throw new Error(
      `${title} has no licence file. Save its licence as scripts/notices/licences/${name}.txt.`,
    );
  return files.map((file) => readFileSync(file, "utf8").replaceAll("\r\n", "\n").trimEnd()).join("\n\n");
}
