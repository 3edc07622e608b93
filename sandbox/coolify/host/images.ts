import type { CommandResult } from "./host.ts";
import { mariadb, mysql } from "./mysql.ts";
import { postgres } from "./postgres.ts";
import { failed, type Program, succeeded, textResponse } from "./program.ts";
import { redis } from "./redis.ts";
import { splitWords } from "./shell-syntax.ts";

export interface Image {
  /** Equal for equal content. */
  id: string;
  program: Program;
  env: Record<string, string>;
  exposedPorts: number[];
  createdAt: number;
}

const LAB_REGISTRY = "registry.lab.test/";
const SITE_TAGS = ["1.9", "2.0", "2.1", "latest", "crash", "unhealthy"];

const site: Program = {
  start({ env, readFile }) {
    const version = env.SITE_VERSION;
    if (version === "crash") return { exitCode: 1, log: ["site crashed"] };
    const port = Number(env.PORT || 3000);
    return {
      port,
      log: [`site ${version} listening on port ${port}`],
      http(url) {
        if (version === "unhealthy") return textResponse(500, "site unhealthy");
        const body =
          url.pathname === "/file" ? readFile(url.searchParams.get("path") ?? "") : `site ${version}`;
        return body === undefined ? textResponse(404, "no such file") : textResponse(200, body);
      },
    };
  },
  commands: {},
};

const anyProgram: Program = { start: () => ({ port: "any", log: [], http: () => textResponse(200, "ok") }) };

function splitReference(reference: string): [repository: string, tag: string] {
  const [, repository = reference, tag = "latest"] = /^([^@]+):([^:/]+)$/.exec(reference) ?? [];
  return [repository, tag];
}

/** Every registry has every image, but the lab's, which has only the site. */
function published(reference: string): Omit<Image, "id" | "createdAt"> | undefined {
  const [repository, tag] = splitReference(reference);
  if (repository === "postgres") return { program: postgres, env: {}, exposedPorts: [5432] };
  if (repository === "mysql") return { program: mysql, env: {}, exposedPorts: [3306] };
  if (repository === "mariadb") return { program: mariadb, env: {}, exposedPorts: [3306] };
  if (repository === "redis") return { program: redis, env: {}, exposedPorts: [6379] };
  if (!repository.startsWith(LAB_REGISTRY)) return { program: anyProgram, env: {}, exposedPorts: [80] };
  if (repository !== `${LAB_REGISTRY}site` || !SITE_TAGS.includes(tag)) return undefined;
  return { program: site, env: { SITE_VERSION: tag }, exposedPorts: [3000] };
}

/** The images on a host. */
export class Images {
  readonly #repositories = new Map<string, Map<string, Image>>();
  readonly #now: () => number;

  constructor(now: () => number) {
    this.#now = now;
  }

  get(reference: string): Image | undefined {
    const [repository, tag] = splitReference(reference);
    return this.#repositories.get(repository)?.get(tag);
  }

  tags(repository: string): { tag: string; createdAt: number }[] {
    return [...(this.#repositories.get(repository) ?? [])]
      .map(([tag, { createdAt }]) => ({ tag, createdAt }))
      .reverse();
  }

  remove(reference: string): void {
    const [repository, tag] = splitReference(reference);
    this.#repositories.get(repository)?.delete(tag);
  }

  /** The image, which is pulled unless the host has it. */
  obtain(reference: string): Image | undefined {
    const content = this.get(reference) ? undefined : published(reference);
    if (content) this.#tag(reference, { ...content, id: splitReference(reference).join(":") });
    return this.get(reference);
  }

  pull(reference: string): CommandResult {
    if (published(reference) && this.obtain(reference)) return succeeded(`Pulled ${reference}\n`);
    return failed(`Error response from daemon: manifest for ${reference} not found: manifest unknown`);
  }

  /** Knows FROM, ARG, ENV and EXPOSE. Every RUN succeeds, unless it ends in `false` or `exit N`. */
  build(reference: string, dockerfile: string, given: Record<string, string>): CommandResult {
    const args: Record<string, string | undefined> = {};
    const steps = [...dockerfile.replace(/\\\r?\n/g, " ").matchAll(/^[ \t]*([a-z]+)[ \t]+(.*)$/gim)];
    let image: Image | undefined;
    let output = "";
    for (const [index, [line, instruction = "", text = ""]] of steps.entries()) {
      output += `Step ${index + 1}/${steps.length} : ${line.trim()}\n`;
      const words = splitWords(text, (name) => image?.env[name] ?? args[name]);
      const pairs = words.map((word) => word.split(/=(.*)/s));
      const keyword = instruction.toUpperCase();
      if (keyword === "ARG")
        for (const [name = "", value] of pairs) args[name] = given[name] ?? value ?? args[name];
      else if (keyword === "FROM") {
        const from = words.find((word) => !word.startsWith("--")) ?? "";
        const base = this.obtain(from);
        if (!base) return failed(`${output}manifest for ${from} not found: manifest unknown`);
        image = { ...base, env: { ...base.env } };
      } else if (!image) break;
      else if (keyword === "EXPOSE")
        image.exposedPorts = [...image.exposedPorts, ...words.map((port) => Number.parseInt(port, 10))];
      else if (keyword === "ENV") {
        const entries = words[0]?.includes("=") ? pairs : [[words[0], words.slice(1).join(" ")]];
        Object.assign(image.env, Object.fromEntries(entries));
      } else if (keyword === "RUN") {
        const [, code = "1"] = /(?:^|&&|;)\s*(?:false|exit (\d+))\s*$/.exec(text) ?? ["", "0"];
        if (code !== "0")
          return failed(
            `${output}The command '/bin/sh -c ${text}' returned a non-zero code: ${code}`,
            Number(code),
          );
      }
    }
    if (!image) return failed(`${output}No build stage in current context`);
    this.#tag(reference, { ...image, id: JSON.stringify([image.id, dockerfile, args]) });
    return succeeded(`${output}Successfully tagged ${reference}\n`);
  }

  #tag(reference: string, image: Omit<Image, "createdAt">): void {
    const [repository, tag] = splitReference(reference);
    const tags = this.#repositories.get(repository) ?? new Map<string, Image>();
    tags.delete(tag);
    this.#repositories.set(repository, tags.set(tag, { ...image, createdAt: this.#now() }));
  }
}
