import { isUtf8 } from "node:buffer";
import * as z from "zod";
import { tryParse } from "../../transport/reply.ts";
import { refusal } from "./answer.ts";

const PREFIX = "VBCDX_AGENTS_";
const ROLE = `${PREFIX}ROLE`;
const TOKEN = `${PREFIX}TOKEN`;
const KNOWN_KEYS = [ROLE, TOKEN, `${PREFIX}USER`, `${PREFIX}PASSWORD`];

/** The token in a credential file. Messages name a line, and never quote it. */
export function tokenIn(bytes: Uint8Array, subject: string): string {
  const entries = new Map<string, string>();
  for (const [index, untrimmed] of decode(bytes, subject).split("\n").entries()) {
    const malformed = (problem: string) =>
      refusal("credential_malformed", `${subject}, line ${index + 1}: ${problem}`);
    const line = untrimmed.trim();
    if (line.includes("\r")) throw malformed("a carriage return is inside it. End lines with LF or CRLF.");
    if (line === "" || line.startsWith("#")) continue;

    const [, key, written = ""] = /^([A-Za-z_]\w*)\s*=\s*(.*)$/s.exec(line) ?? [];
    if (!key) throw malformed('write KEY=value, with a key of letters, digits and "_", and no "export".');
    const canonical = key.toUpperCase();
    if (entries.has(canonical)) throw malformed("its key is already on an earlier line. Keep one of them.");
    if (canonical.startsWith(PREFIX) && !KNOWN_KEYS.includes(key)) {
      throw malformed(`the only keys with this prefix are ${KNOWN_KEYS.join(", ")}, in capitals.`);
    }
    const value = unquote(written);
    if (value === undefined) {
      throw malformed(
        "a quoted value must end the line with its closing quote, and in double quotes be JSON.",
      );
    }
    if (/[\0\r\n]/.test(value)) throw malformed("the value holds a line break or NUL. Remove it.");
    if (key === TOKEN && /[^!-~]/.test(value.trim())) {
      throw malformed(
        "the token holds a space or a character outside ASCII. Keep only the token on the line.",
      );
    }
    entries.set(canonical, value.trim());
  }

  const token = entries.get(TOKEN);
  if (token && entries.get(ROLE)) return token;
  const absent = [ROLE, TOKEN].filter((key) => !entries.get(key)).join(" and ");
  throw refusal("credential_key_missing", `${subject} needs a value for ${absent}. Add it as KEY=value.`);
}

function decode(bytes: Uint8Array, subject: string): string {
  if (!isUtf8(bytes) || bytes.includes(0)) {
    throw refusal("credential_malformed", `${subject} is not UTF-8 text, or holds NUL. Save it as UTF-8.`);
  }
  return new TextDecoder().decode(bytes);
}

function unquote(written: string): string | undefined {
  if (written.startsWith('"')) return tryParse(written, z.string());
  return written.startsWith("'") ? /^'([^']*)'$/.exec(written)?.[1] : written;
}
