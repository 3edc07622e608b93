import { endOf, search, secretsOf, where } from "./search.ts";
import { isRandom, isUnlikeProse, isValue } from "./values.ts";

/** Between a header's name and its value, on the wire, in JSON, or in a dump of a map. */
const IS = String.raw`\\{0,7}["']?\]?\s{0,3}(?:=>|[:=])\s{0,3}\[?\\{0,7}["']?`;

const authorization = secretsOf(
  new RegExp(
    String.raw`authorization${IS}(?:bearer|basic|token|bot|api-?key|key|negotiate|ntlm|ssws|splunk)\s{1,3}(?<secret>[^\s"'\\,\]]+)`,
    "gi",
  ),
  (text) => isValue(text) && !/^(?:token|auth|authentication|header|scheme|realm=.*)$/i.test(text),
);

const bearer = secretsOf(
  /\bbearer(?: |%20)(?<secret>[\w.~+/|=-]{12,})/gi,
  (text) => isUnlikeProse(text) || isRandom(text),
);

const basic = secretsOf(/\bBasic (?<secret>[A-Za-z\d+/]{8,}={0,2})/g, (text) =>
  /^[ -~]+:[ -~]*$/.test(Buffer.from(text.slice(0, 400), "base64").toString("latin1")),
);

const digest = secretsOf(/\bresponse=\\?"(?<secret>[\da-f]{32,64})(?=\\?")/g);

/** Custom headers such as `X-Api-Key`. */
const extension = secretsOf(
  /\bx-(?![\w-]{0,30}(?:idempotency|cache|public|page|continuation))[\w-]{0,30}(?:key|token|secret): ?(?<secret>[^\s"'\\,]{6,})/gi,
  isValue,
);

const COOKIE = /([^\s=;"',]{1,100})=("?)([^\s;"'\\,\]]{1,4096})/g;
const HARMLESS_COOKIE =
  /^(?:path|domain|expires|max-age|samesite|priority|_ga\w*|_gid|_gcl\w+|_fbp|_pk_.*|.*(?:consent|locale|lang|language|theme|timezone|tz))$/i;
const SESSION_COOKIE = /sess|sid$|auth|token|jwt|remember|login|logged|csrf|xsrf|secret|key/i;

/** Preferences stay readable. Any other long value may be a login. */
const cookies = search(
  new RegExp(
    String.raw`(?:cookies?${IS}|(?:--cookie|\s-b) ["']?)(?<list>(?:[^\r\n"']|(?<==)"[^\s"]{1,4096}"){1,8192})`,
    "gi",
  ),
  (match) => {
    const list = match.groups?.list ?? "";
    const offset = endOf(match) - list.length;
    return [...list.matchAll(COOKIE)].flatMap((cookie) => {
      const [, name = "", , value = ""] = cookie;
      // After the last cookie, the line may go on with other fields.
      const isCookie =
        cookie.index === 0 || /; ?$/.test(list.slice(Math.max(0, cookie.index - 2), cookie.index));
      const isLogin = SESSION_COOKIE.test(name) ? value.length >= 6 : isRandom(value) || value.length >= 32;
      if (!isCookie || !isLogin || HARMLESS_COOKIE.test(name) || value === "deleted" || !isValue(value))
        return [];
      const end = offset + endOf(cookie);
      return [{ start: end - value.length, end }];
    });
  },
);

export const inHeaders = where(
  /authorization|bearer|basic |response=|x-|cookie| -b /i,
  authorization,
  bearer,
  basic,
  digest,
  extension,
  cookies,
);
