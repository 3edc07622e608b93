import { rules } from "@secretlint/secretlint-rule-preset-recommend";
import type { Span } from "../mask.ts";

/** The part of secretlint's rule interface that its text rules use. The rules are synchronous, unlike its runner. */
interface Rule {
  meta: { id: string };
  create(context: Context, options: object): { file?(source: Source): unknown };
}

interface Context {
  createTranslator(): (messageId: string) => string;
  report(finding: { message: string; range: readonly [number, number] }): void;
}

interface Source {
  content: string;
  filePath: string;
  ext: string;
}

/**
 * `filter-comments` would let a comment in a log turn masking off. The other rules cover fewer variants than the
 * patterns here, and would also mask hosts and PEM boundary lines, which should stay readable.
 */
const UNUSED_RULES = /-(?:filter-comments|basicauth|database-connection-string|privatekey)$/;
/** An account id is not a secret. The other two findings include a name or a host. */
const UNUSED_FINDINGS = new Set(["AWSAccountID", "AWSSecretAccessKey", "IncomingWebhook"]);

/** Every token has a long random part, and a prefix or capitals that an id of Coolify's or Docker's lacks. */
const MAY_HOLD_TOKEN = /(?:[_.-]|\b(?=[A-Z]|dapi))(?=[\w+/-]{0,40}[A-Z\d])[\w+/-]{20}|\bxox/;

let found: Span[] = [];
let checks: ReturnType<Rule["create"]>[] | undefined;

function createChecks() {
  const context: Context = {
    createTranslator: () => (messageId) => messageId,
    report({ message, range: [start, end] }) {
      if (!UNUSED_FINDINGS.has(message)) found.push({ start, end });
    },
  };
  const all: readonly Rule[] = rules;
  return all
    .filter(({ meta }) => !UNUSED_RULES.test(meta.id))
    .map((rule) => rule.create(context, { enableIDScanRule: true }));
}

/** The tokens of GitHub, GitLab, AWS, Slack, Stripe, Cloudflare, Tailscale and others, by secretlint's rules. */
export function inVendorTokens(text: string): Span[] {
  if (!MAY_HOLD_TOKEN.test(text)) return [];
  checks ??= createChecks();
  found = [];
  for (const check of checks) check.file?.({ content: text, filePath: "text.log", ext: ".log" });
  return found;
}
