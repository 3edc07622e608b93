import { Refusal } from "./refusal.ts";

const REFERENCE =
  /^((?:[\w.-]+(?::\d+)?\/)?[a-z0-9][\w./-]*)(?::(\w[\w.-]{0,127}))?(?:@(sha256:[0-9a-f]{64}))?$/i;

export interface Reference {
  /** Without the `docker.io/` and `library/` that Docker leaves out. */
  repository: string;
  /** `repository@digest` if there is a digest, else `repository:tag`. */
  full: string;
  tag?: string;
}

export function parseReference(text: string): Reference {
  const [, name, tag = "latest", digest] = REFERENCE.exec(text) ?? [];
  if (!name) throw new Refusal(400, "invalid reference format");
  if (name !== name.toLowerCase())
    throw new Refusal(400, "invalid reference format: repository name must be lowercase");
  const repository = name.replace(/^(index\.)?docker\.io\//, "").replace(/^library\//, "");
  return digest
    ? { repository, full: `${repository}@${digest}` }
    : { repository, full: `${repository}:${tag}`, tag };
}
